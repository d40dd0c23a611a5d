// The steps of a commit that concern control edges.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "engine/commit/committer.h"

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

  std::vector<NodeId> heirs;
  edits().each<edit::Heir>([&](const edit::Heir& heir) { heirs.push_back(heir.node); });
  const auto require_new = [&](const std::vector<NodeId>& nodes, NodeId other) {
    for (const NodeId node : nodes) {
      if (application_.is_draft(node) || graph_.is_implicit_result(other)) continue;
      throw Skip(fmt::format("would move the control edges of {} to {}, an existing node",
                             graph_.label(root), graph_.label(node)));
    }
  };
  const auto share_barrier = [this](std::vector<NodeId>& nodes, std::size_t waiting) {
    const bool has_barrier = !internals_.dialect().barrier_op().empty();
    if (has_barrier && std::min(nodes.size(), waiting) > kMostDirectEdges) nodes = {one_for(nodes)};
  };
  std::erase_if(sources, [&](NodeId source) {
    return removed_.contains(source) || given_sources.contains(source);
  });
  share_barrier(sources, heirs.size());
  for (const NodeId source : sources) {
    require_new(heirs, source);
    for (const NodeId heir : heirs) {
      // An inlined loop or branch has been given the edge where it starts.
      const bool is_behind_boundary =
          application_.is_copy(heir) && internals_.dialect().flow(graph_, heir) == Flow::Boundary;
      if (!is_behind_boundary) controls_.emplace_back(source, heir);
    }
  }

  std::erase_if(targets, [&](NodeId target) {
    return removed_.contains(target) || given_targets.contains(target);
  });
  std::vector<NodeId> last = last_nodes();
  for (const NodeId target : targets) require_new(last, target);
  share_barrier(last, targets.size());
  for (const NodeId target : targets) {
    if (graph_.is_result(target) && (!last.empty() || !graph_.is_implicit_result(target))) {
      controls_.emplace_back(one_for(last), target);
      continue;
    }
    for (const NodeId node : last) controls_.emplace_back(node, target);
  }
}

// When these have run, the rewritten root's work is done.
std::vector<NodeId> Committer::last_nodes() const {
  std::vector<NodeId> nodes;
  edits().each<edit::Heir>([&](edit::Heir heir) { nodes.push_back(heir.node); });
  edits().each<edit::Effect>([&](edit::Effect effect) { nodes.push_back(effect.node); });
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

// A graph names the effects that it promises, and the root's name can pass to only one node.
NodeId Committer::one_for(const std::vector<NodeId>& nodes) {
  if (nodes.size() == 1 && !(application_.is_draft(nodes[0]) && application_.is_copy(nodes[0]))) {
    return nodes[0];
  }
  const Symbol op = internals_.dialect().barrier_op();
  if (op.empty() || (nodes.empty() && graph_.op(application_.root()) == op)) {
    throw Skip(fmt::format("{} is one of its graph's effects", graph_.label(application_.root())));
  }
  const NodeId barrier = application_.build({.op = op, .anchored = false});
  for (const NodeId node : nodes) controls_.emplace_back(node, barrier);
  return barrier;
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
