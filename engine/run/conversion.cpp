#include "regraft/conversion.h"

#include <unordered_map>

#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"

namespace regraft {
namespace {

GraphEditor editor_of(Pass& pass) {
  // A pass runs only on a mutable graph.
  return GraphEditor(const_cast<Graph&>(pass.graph()));
}

}  // namespace

const OpInfo* op_info_at(const Graph& graph, Symbol op, int version) {
  return GraphInternals(graph).ops().find(op, version);
}

void set_opset(Pass& pass, int version) { editor_of(pass).raise_opset(version); }

void retype(Pass& pass, std::span<const std::pair<ValueId, Type>> types,
            const std::function<void()>& edit) {
  const Graph& graph = pass.graph();
  GraphEditor editor = editor_of(pass);
  const IdRange<ValueId> values(0, graph.value_limit());
  std::unordered_map<ValueId, Type> declared;
  for (const ValueId value : values) {
    if (graph.is_live(graph.producer(value)) && graph.has_declared_type(value)) {
      declared.emplace(value, graph.type(value));
    }
  }
  const auto restore = [&] {
    for (std::size_t i = 0; i < graph.value_limit(); ++i) editor.forget_declared_type(ValueId(i));
    for (const auto& [value, type] : declared) editor.declare_type(value, type);
  };

  for (const ValueId value : values) editor.declare_type(value, Type());
  try {
    edit();
  } catch (...) {
    restore();
    throw;
  }
  restore();
  for (const auto& [value, type] : types) {
    if (!graph.is_live(graph.producer(value))) continue;
    if (graph.type(value).dtype() != type.dtype()) editor.declare_type(value, type);
  }
}

}  // namespace regraft
