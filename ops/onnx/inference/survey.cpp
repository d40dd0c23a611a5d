#include "ops/onnx/inference/survey.h"

#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "ops/onnx/inference/inference.h"

namespace regraft::onnx {

Survey::Survey(const Graph& graph, const ModelFacts& model)
    : Walk(graph, model), types_(graph.value_limit()), marks_(graph.value_limit()) {}

void Survey::cover(RegionId region) {
  for (const NodeId parameter : graph().parameters(region)) {
    marks_[graph().output(parameter).index()].follows_foreign_op = region != graph().main_region();
  }
  walk(region, held_parameters(region));
}

bool Survey::is_beyond_inference(ValueId value) const {
  const Marks marks = marks_[value.index()];
  return marks.follows_foreign_op && !marks.follows_edit;
}

std::optional<Inferred> Survey::infer(NodeId node) {
  static const Symbol result_fact("result");
  const GraphInternals internals(graph());
  const OpInfo* const info = graph().op_info(graph().op(node));
  Inferred inferred = infer_node(*this, node);
  Marks marks = inherited_marks(node);
  marks.follows_foreign_op |= is_foreign(graph(), node);
  marks.follows_edit |= internals.is_edited(node);
  const bool has_own_rule = info != nullptr && info->find_fact(result_fact) != nullptr;
  for (const ValueId value : graph().outputs(node)) {
    marks_[value.index()] = marks;
    if (has_own_rule) inferred.types[graph().position(value)] = graph().type(value);
  }
  return inferred;
}

Survey::Marks Survey::inherited_marks(NodeId node) const {
  Marks marks;
  const auto add_operands_of = [&](NodeId user) {
    for (const UseId use : graph().operands(user)) {
      const ValueId value = graph().value(use);
      if (!value) continue;
      marks.follows_foreign_op |= marks_[value.index()].follows_foreign_op;
      marks.follows_edit |= marks_[value.index()].follows_edit;
    }
  };
  add_operands_of(node);
  for (const Call& call : graph().calls(node)) {
    if (graph().owner(call.region)) add_operands_of(graph().result(call.region));
  }
  return marks;
}

}  // namespace regraft::onnx
