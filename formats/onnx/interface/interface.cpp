#include "formats/onnx/interface/interface.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "engine/graph/graph_editor.h"
#include "formats/interface_names.h"
#include "formats/onnx/dialect.h"
#include "formats/onnx/interface/cutting.h"
#include "formats/onnx/interface/resizing.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// The values whose names something outside the graph relies on.
std::unordered_set<ValueId> known_outside(const Signature& signature) {
  std::unordered_set<ValueId> values(signature.kept.begin(), signature.kept.end());
  for (const auto* const entries : {&signature.inputs, &signature.outputs}) {
    for (const Signature::Entry& entry : *entries) values.insert(entry.value);
  }
  for (const Signature::Annotation& annotation : signature.annotations) {
    values.insert(annotation.values.begin(), annotation.values.end());
  }
  return values;
}

void rename_ends(Signature& signature, const InterfaceEdits& edits) {
  Graph& graph = signature.graph();
  Model& model = signature.model();
  std::vector<std::string_view> ends;
  for (const auto* const entries : {&signature.inputs, &signature.outputs}) {
    for (const Signature::Entry& entry : *entries) ends.push_back(graph.name(entry.value));
  }

  GraphEditor editor(graph);
  std::unordered_set<std::string_view> taken;
  for (const auto& [old_name, new_name] : edits.renames) {
    if (std::ranges::count(ends, old_name) == 0) {
      throw Error(
          fmt::format("no input or output is named '{}'{}", old_name, offer(old_name, ends)));
    }
    model.renamed.push_back(signature.find(old_name));
    editor.set_name(model.renamed.back(), editor.store(new_name));
    taken.insert(new_name);
  }

  // Any other value of such a name gives way, also in a subgraph.
  const std::unordered_set<ValueId> fixed = known_outside(signature);
  for (std::size_t i = 0; i < graph.value_limit(); ++i) {
    const ValueId value(i);
    const NodeId node = graph.producer(value);
    if (!taken.contains(graph.name(value)) || !graph.is_live(node) ||
        outermost_region(graph, graph.region(node)) != graph.main_region() ||
        std::ranges::count(model.renamed, value) != 0) {
      continue;
    }
    if (fixed.contains(value)) {
      throw Error(fmt::format("cannot rename to '{}': that name is taken", graph.name(value)));
    }
    model.shadowing.push_back(value);
  }
}

}  // namespace

void edit_interface(std::unique_ptr<Graph>& graph, const InterfaceEdits& edits,
                    const ReadOptions& options) {
  // The graph, which owns it, is not const.
  auto& model = const_cast<Model&>(OnnxDialect::model_of(*graph));
  if ((edits.cuts() || !edits.renames.empty()) &&
      !find_bytes(model.input->bytes(), ModelField::TrainingInfo).empty()) {
    throw Error("the model's training graphs rely on its names, so it cannot be cut or renamed");
  }
  Signature signature(*graph, model, options.keep);
  std::optional<Resizing> resizing;
  // Before a cut too, so that the new inputs get the sizes that follow.
  if (edits.resizes()) resizing.emplace(signature, edits).resize_inputs();
  if (edits.cuts()) {
    cut(signature, edits);
    if (resizing) resizing->resize_inputs();
  }
  if (resizing) resizing->finish();
  if (!edits.renames.empty()) rename_ends(signature, edits);
  signature.commit();
}

}  // namespace regraft::onnx
