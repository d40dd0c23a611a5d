#include "engine/commit/safety.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "engine/graph/search.h"

namespace regraft {
namespace {

/// The nodes that `starts` depend on, looking only through drafts and matched nodes.
SparseColors<NodeId> awaited_within_match(const Application& application,
                                          const std::vector<NodeId>& starts) {
  const Graph& graph = application.graph();
  std::unordered_multimap<NodeId, NodeId> ordered;
  application.edits().each<edit::Order>(
      [&](const edit::Order& order) { ordered.emplace(order.after, order.before); });

  const auto append_inputs = [&](NodeId node, std::vector<NodeId>& inputs) {
    if (!application.is_draft(node) && std::ranges::count(application.matched(), node) == 0) return;
    GraphInternals(graph).append_predecessors(node, inputs);
    for (auto [edge, end] = ordered.equal_range(node); edge != end; ++edge) {
      inputs.push_back(edge->second);
    }
  };
  SparseColors<NodeId> reached;
  std::vector<NodeId> scratch;
  for (const NodeId start : starts) {
    visit_from(unfolding(append_inputs, scratch), start, boost::make_assoc_property_map(reached));
  }
  return reached;
}

void check_control_inputs_are_kept(const Application& application) {
  const Graph& graph = application.graph();
  const auto is_controlled = [&](NodeId node) { return !graph.control_inputs(node).empty(); };
  if (std::ranges::none_of(application.matched(), is_controlled)) return;

  std::vector<NodeId> old_nodes;
  std::vector<NodeId> new_nodes;
  application.edits().each<edit::ReplaceValue>([&](const edit::ReplaceValue& replacement) {
    old_nodes.push_back(graph.producer(replacement.old_value));
    new_nodes.push_back(graph.producer(replacement.new_value));
  });
  application.edits().each<edit::ReplaceUse>([&](const edit::ReplaceUse& replacement) {
    if (!graph.value(replacement.use)) return;
    old_nodes.push_back(graph.producer(graph.value(replacement.use)));
    new_nodes.push_back(graph.producer(replacement.new_value));
  });
  application.edits().each<edit::Heir>([&](const edit::Heir& heir) {
    old_nodes.push_back(application.root());
    new_nodes.push_back(heir.node);
  });
  const auto before = awaited_within_match(application, old_nodes);
  auto after = awaited_within_match(application, new_nodes);
  if (application.edits().has<edit::Rewrite>()) {
    for (const ControlId edge : graph.control_inputs(application.root())) {
      after[graph.source(edge)] = boost::black_color;
    }
  }

  for (const NodeId inner : application.inner_nodes()) {
    if (!before.contains(inner)) continue;
    for (const ControlId edge : graph.control_inputs(inner)) {
      if (after.contains(graph.source(edge))) continue;
      throw Skip(fmt::format("would bypass {}, which waits for its control input {}",
                             graph.label(inner), graph.label(graph.source(edge))));
    }
  }
}

}  // namespace

void check_same_type(const Graph& graph, ValueId value, Type replacement) {
  // Without a rank on one side, the other's shape need not be inferred.
  if (!replacement.has_rank() && replacement.dtype() != DType::Unknown &&
      graph.dtype(value) == replacement.dtype()) {
    return;
  }
  if (provably_different(graph.type(value), replacement)) {
    throw Skip(fmt::format("would change the type of {} from {} to {}", graph.label(value),
                           to_string(graph.type(value)), to_string(replacement)));
  }
}

void check_replacements(const Application& application) {
  const Graph& graph = application.graph();
  application.edits().each<edit::ReplaceValue>([&](const edit::ReplaceValue& replacement) {
    check_same_type(graph, replacement.old_value, graph.type(replacement.new_value));
  });
  application.edits().each<edit::ReplaceUse>([&](const edit::ReplaceUse& replacement) {
    const ValueId old_value = graph.value(replacement.use);
    if (old_value) check_same_type(graph, old_value, graph.type(replacement.new_value));
  });
  check_control_inputs_are_kept(application);
}

}  // namespace regraft
