#include "formats/tf/inference/calls.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/graph/graph_internals.h"
#include "engine/support/scoped.h"
#include "formats/tf/inference/partial_types.h"

namespace regraft::tf {
namespace {

constexpr int kDeepestCall = 32;
/// A function is inferred once for each list of arguments, and nested calls can make those
/// exponentially many. These keep the sum in proportion to the model.
constexpr std::size_t kFreeNodes = 100'000;
constexpr std::size_t kTriesPerNode = 8;

/// Unknown for a position that the node does not have.
Type operand_type(const Graph& graph, NodeId node, const Datum& position) {
  const ValueId operand = position.is_none() ? ValueId() : graph.operand(node, position.as_int());
  return operand ? graph.type(operand) : Type();
}

bool is_in_order(const List& positions) {
  std::int64_t next = 0;
  return std::ranges::all_of(positions, [&](const Datum& i) { return i == Datum(next++); });
}

void generalize_each(std::vector<Type>& types, const std::vector<Type>& others) {
  std::ranges::transform(types, others, types.begin(), generalized);
}

}  // namespace

std::vector<Type> CallTypes::of(const Graph& graph, NodeId node) {
  static const Symbol kSubgraphs("subgraphs");
  if (const RegionId function = graph.find_function(graph.op(node).str())) {
    std::vector<Type> arguments;
    for (const UseId use : graph.operands(node)) arguments.push_back(graph.type(graph.value(use)));
    return results(graph, function, std::move(arguments)).value_or(std::vector<Type>());
  }
  const Datum subgraphs = graph.fact(node, kSubgraphs);
  if (!subgraphs.is(Datum::Kind::List)) return {};

  std::optional<std::vector<Type>> common;
  for (const Datum& subgraph : subgraphs.as_list()) {
    // A role, a function, its operands, its outputs and, for a loop's body, its back edges.
    const List& parts = subgraph.as_list();
    if (parts.size() < 4) return {};
    const List& outputs = parts[3].as_list();
    if (std::ranges::all_of(outputs, &Datum::is_none)) continue;
    const RegionId function = graph.find_function(parts[1].as_function().name);
    if (!function || !is_in_order(outputs)) return {};
    std::vector<Type> arguments;
    for (const Datum& position : parts[2].as_list()) {
      arguments.push_back(operand_type(graph, node, position));
    }
    const auto types = parts.size() > 4 ? invariants(graph, function, std::move(arguments))
                                        : results(graph, function, std::move(arguments));
    if (!types || types->size() != graph.outputs(node).size()) return {};
    if (!common) common = types;
    generalize_each(*common, *types);
  }
  return common.value_or(std::vector<Type>());
}

std::optional<std::vector<Type>> CallTypes::results(const Graph& graph, RegionId function,
                                                    std::vector<Type> arguments) {
  const std::span<const NodeId> parameters = graph.parameters(function);
  if (parameters.size() != arguments.size() || depth_ >= kDeepestCall) return std::nullopt;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    // What the function states of its nodes need not hold for other shapes than it was traced with.
    const Type stated = graph.type(graph.output(parameters[i]));
    if (provably_different(arguments[i], stated)) return std::nullopt;
    arguments[i] = refined(arguments[i], stated);
  }
  const std::uint32_t key = Type::tuple(arguments).id();
  if (const auto found = known_[function].find(key); found != known_[function].end()) {
    return found->second;
  }
  if (nodes_tried_ > kFreeNodes + kTriesPerNode * graph.node_limit()) return std::nullopt;
  nodes_tried_ += std::ranges::distance(graph.nodes(function));
  const Scoped deeper(depth_, depth_ + 1);
  std::vector<Type> types = GraphInternals(graph).result_types(function, arguments);
  return known_[function][key] = std::move(types);
}

std::optional<std::vector<Type>> CallTypes::invariants(const Graph& graph, RegionId body,
                                                       std::vector<Type> state) {
  // Each round but the last forgets a dim or a rank.
  for (std::vector<Type> before; state != before;) {
    before = state;
    const auto next = results(graph, body, state);
    if (!next || next->size() != state.size()) return std::nullopt;
    generalize_each(state, *next);
  }
  return state;
}

}  // namespace regraft::tf
