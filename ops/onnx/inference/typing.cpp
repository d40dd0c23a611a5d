#include "ops/onnx/inference/typing.h"

#include "engine/graph/graph_internals.h"
#include "ops/onnx/inference/inference.h"
#include "ops/onnx/inference/site.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

constexpr int kMaxTrialDepth = 16;

/// How many nodes a trial may visit. A function's size is left out, since it may have many calls.
std::size_t allowed_steps(const Graph& graph, RegionId region) {
  constexpr std::size_t kBaseSteps = 4096;
  constexpr std::size_t kStepsPerNode = 8;
  std::vector<NodeId> nodes;
  if (const NodeId owner = graph.owner(region)) {
    GraphInternals(graph).append_nested_nodes(owner, nodes);
  }
  return kBaseSteps + kStepsPerNode * nodes.size();
}

/// The type of a constant, or one that a rule gave with `@type`.
std::optional<Type> declared_type(const Graph& graph, ValueId value) try {
  if (!graph.has_declared_type(value)) return std::nullopt;
  return graph.type(value);
} catch (const Error&) {
  // A malformed constant is an error only for a rule that reads it.
  return Type();
}

}  // namespace

std::vector<Type> Walk::held_parameters(RegionId region) const {
  std::vector<Type> types;
  for (const NodeId parameter : graph().parameters(region)) {
    types.push_back(graph().type(graph().output(parameter)));
  }
  return types;
}

bool Walk::walk(RegionId region, std::span<const Type> parameters) {
  const std::span<const NodeId> inputs = graph().parameters(region);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    record(graph().output(inputs[i]), i < parameters.size() ? parameters[i] : Type());
  }
  for (const NodeId node : graph().nodes(region)) {
    if (graph().is_parameter(node)) continue;
    for (const Call& call : graph().calls(node)) {
      if (!graph().owner(call.region)) continue;
      if (!walk(call.region, infer_parameters(*this, call.region))) return false;
    }
    std::optional<Inferred> inferred;
    for (const ValueId value : graph().outputs(node)) {
      const std::optional<Type> declared = declared_type(graph(), value);
      if (!declared && !inferred) inferred = infer(node);
      if (!declared && !inferred) return false;
      record(value, declared ? *declared : inferred->types[graph().position(value)]);
    }
  }
  return true;
}

std::optional<std::vector<Type>> Trial::results(const Typing& outer, RegionId region,
                                                std::span<const Type> parameters) {
  const Graph& graph = outer.graph();
  const Trial* const around = outer.as_trial();
  auto& too_large = outer.model().memory().too_large;
  const bool is_as_read = !graph.owner(region) && !GraphInternals(graph).is_changed(region);
  if (is_as_read && too_large.contains(region)) return std::nullopt;
  std::size_t steps = around != nullptr ? 0 : allowed_steps(graph, region);
  Trial trial(outer, around != nullptr ? around->steps_left_ : steps,
              around != nullptr ? around->depth_ + 1 : 0);
  const bool is_done = trial.depth_ <= kMaxTrialDepth && trial.walk(region, parameters);
  if (!is_done && around == nullptr && is_as_read) too_large.insert(region);
  if (!is_done) return std::nullopt;
  const TypedNode result(trial, graph.result(region));
  std::vector<Type> types(result.operand_count());
  for (std::size_t i = 0; i < types.size(); ++i) types[i] = result.named_type(i);
  return types;
}

Type Trial::of(ValueId value) const {
  const auto found = types_.find(value);
  return found != types_.end() ? found->second : outer_.of(value);
}

std::optional<Inferred> Trial::infer(NodeId node) {
  if (steps_left_ == 0) return std::nullopt;
  --steps_left_;
  return infer_node(*this, node);
}

}  // namespace regraft::onnx
