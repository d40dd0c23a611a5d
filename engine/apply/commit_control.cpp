// The steps of a commit that concern control edges.

#include <fmt/core.h>

#include <unordered_set>

#include "engine/apply/committer.h"

namespace regraft {
namespace {

/// Walks both ends' lists in step, so the shorter one bounds the cost.
bool has_control_edge(const Graph& graph, NodeId source, NodeId target) {
  auto outgoing = graph.control_uses(source).begin();
  auto incoming = graph.control_inputs(target).begin();
  for (; *outgoing && *incoming; ++outgoing, ++incoming) {
    if (graph.target(*outgoing) == target || graph.source(*incoming) == source) return true;
  }
  return false;
}

}  // namespace

void Committer::plan_control_edges() {
  std::unordered_set<ControlId> replaced;
  edits().each<edit::ReplaceControl>([&](const edit::ReplaceControl& edit) {
    if (graph_.source(edit.edge) == edit.new_source || !replaced.insert(edit.edge).second) return;
    controls_.emplace_back(edit.new_source, graph_.target(edit.edge));
    remove_control(edit.edge);
  });
  edits().each<edit::Order>(
      [this](const edit::Order& order) { controls_.emplace_back(order.before, order.after); });

  if (removes_root_) hand_down_control_edges();
  for (const NodeId node : removed_) {
    while (const ControlId edge = graph_.control_inputs(node).front()) remove_control(edge);
    while (const ControlId edge = graph_.control_uses(node).front()) remove_control(edge);
  }
  std::erase_if(controls_, [this](const ControlEdge& edge) {
    return removed_.contains(edge.first) || removed_.contains(edge.second);
  });
}

// Those of the root's edges that the rule has not given to a new node move to the heirs.
void Committer::hand_down_control_edges() {
  const NodeId root = application_.root();
  if (controls_.empty() && graph_.control_inputs(root).empty() &&
      graph_.control_uses(root).empty()) {
    return;
  }
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;
  for (const ControlId edge : graph_.control_inputs(root)) sources.push_back(graph_.source(edge));
  for (const ControlId edge : graph_.control_uses(root)) targets.push_back(graph_.target(edge));
  std::unordered_set<NodeId> given_sources;
  std::unordered_set<NodeId> given_targets;
  for (const auto& [source, target] : controls_) {
    if (target == root) sources.push_back(source);
    if (source == root) targets.push_back(target);
    if (application_.is_draft(target)) given_sources.insert(source);
    if (application_.is_draft(source)) given_targets.insert(target);
  }

  const auto hand_down = [&](NodeId other, bool is_source) {
    if (removed_.contains(other) || (is_source ? given_sources : given_targets).contains(other)) {
      return;
    }
    edits().each<edit::Heir>([&](const edit::Heir& heir) {
      if (!application_.is_draft(heir.node) && !internals_.is_implicit_result(other)) {
        throw Skip(fmt::format("would move the control edges of {} to {}, an existing node",
                               graph_.label(root), graph_.label(heir.node)));
      }
      controls_.push_back(is_source ? ControlEdge(other, heir.node)
                                    : ControlEdge(heir.node, other));
    });
  };
  for (const NodeId source : sources) hand_down(source, true);
  for (const NodeId target : targets) hand_down(target, false);
}

void Committer::remove_control(ControlId edge) {
  journal_.remove_control(edge);
  losers_.push_back(graph_.source(edge));
  rewired_.push_back(graph_.target(edge));
  changes_graph_ = true;
}

void Committer::add_control_edges() {
  for (const auto& [source, target] : controls_) {
    if (removed_.contains(source) || has_control_edge(graph_, source, target)) continue;
    if (graph_.region(source) != graph_.region(target)) {
      throw Skip(fmt::format("{} and {} are in different graphs", graph_.label(source),
                             graph_.label(target)));
    }
    if (graph_.is_hidden(target) && !graph_.is_result(target)) {
      throw Skip(fmt::format("{} is not an op, and cannot wait for one", graph_.label(target)));
    }
    order_.admit(source, target);
    journal_.add_control(source, target);
    if (!application_.is_draft(target)) rewired_.push_back(target);
    changes_graph_ = true;
  }
}

}  // namespace regraft
