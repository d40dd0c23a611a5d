#include "formats/onnx/write/load_time_operands.h"

#include <algorithm>
#include <functional>

#include "engine/graph/graph_internals.h"
#include "formats/onnx/model.h"
#include "regraft/limits.h"

namespace regraft::onnx {
namespace {

/// Inference also follows arithmetic on integer vectors that could be shapes.
bool could_be_shape(Type type) {
  constexpr std::int64_t kLongest = 127;
  return (type.dtype() == DType::I32 || type.dtype() == DType::I64) && type.is_static() &&
         (type.dims().empty() || (type.dims().size() == 1 && type.dims()[0].size() <= kLongest));
}

bool is_read_on_load(const Graph& graph, ValueId value, std::size_t depth = 0) {
  static const Symbol read_on_load("read_on_load");
  return std::ranges::any_of(graph.uses(value), [&](UseId use) {
    const NodeId user = graph.user(use);
    const std::size_t position = graph.position(use);
    if (const Datum listed = graph.fact(user, read_on_load); !listed.is_none()) {
      return std::ranges::count(listed.as_list(), Datum(position)) > 0;
    }
    // Runtimes inline functions first.
    const RegionId function = graph.find_function(graph.op(user).str());
    return function && depth < limits::kNesting && position < graph.parameters(function).size() &&
           is_read_on_load(graph, graph.output(graph.parameters(function)[position]), depth + 1);
  });
}

}  // namespace

LoadTimeOperands::LoadTimeOperands(const Graph& graph) {
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region)) {
      const ValueId value = graph.output(node);
      if (!value || (graph.op(node) != kInitializerOp && graph.op(node) != kConstantOp)) continue;
      if (could_be_shape(graph.type(value)) || is_read_on_load(graph, value)) add(graph, node);
    }
  }
}

bool LoadTimeOperands::contains(std::string_view bytes) const {
  const auto later = spans_.upper_bound(bytes.data());
  return later != spans_.begin() && std::less()(bytes.data(), std::prev(later)->second);
}

void LoadTimeOperands::add(const Graph& graph, NodeId constant) {
  const GraphInternals internals(graph);
  add(internals.source(constant));
  if (!internals.is_new(constant) && !internals.is_edited(constant)) return;
  for (const auto& [name, value] : graph.attributes(constant)) {
    if (value.spelling()) add(internals.spelling(value.spelling()).bytes);
    if (value.is(Datum::Kind::Tensor)) add(value.as_tensor().bytes());
  }
}

void LoadTimeOperands::add(std::string_view bytes) {
  if (bytes.empty() || contains(bytes)) return;
  const char* const end = std::to_address(bytes.end());
  spans_.erase(spans_.lower_bound(bytes.data()), spans_.lower_bound(end));
  spans_.emplace(bytes.data(), end);
}

}  // namespace regraft::onnx
