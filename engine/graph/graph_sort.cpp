// Puts a region that was read in any order into the order that the engine maintains.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "regraft/error.h"

namespace regraft {
namespace {

bool is_sorted(const Graph& graph, RegionId region) {
  std::vector<NodeId> predecessors;
  for (const NodeId node : graph.nodes(region)) {
    predecessors.clear();
    GraphInternals(graph).append_predecessors(node, predecessors);
    for (const NodeId predecessor : predecessors) {
      if (!graph.precedes(predecessor, node)) return false;
    }
  }
  return true;
}

/// Each node of `path` waits for the next, and the last for `repeated`.
[[noreturn]] void refuse_cycle(const Graph& graph, const std::vector<NodeId>& path,
                               NodeId repeated) {
  constexpr std::size_t kShown = 12;
  std::string text = graph.label(repeated);
  std::size_t shown = 0;
  for (auto node = path.rbegin(); *node != repeated; ++node) {
    if (++shown > kShown) {
      text += " -> ...";
      break;
    }
    text += " -> " + graph.label(*node);
  }
  throw Error(fmt::format("the graph has a cycle: {} -> {}", text, graph.label(repeated)));
}

/// Each node in the order of the file, preceded by what it needs and has not had.
std::vector<NodeId> postorder(const Graph& graph, RegionId region) {
  std::unordered_map<NodeId, bool> finished;
  std::vector<NodeId> order;
  std::vector<NodeId> path;
  // An absent id marks the point at which the last node of the path is finished.
  std::vector<NodeId> pending = graph.nodes(region).to_vector();
  std::ranges::reverse(pending);
  finished.reserve(pending.size());
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    if (!node) {
      finished[path.back()] = true;
      order.push_back(path.back());
      path.pop_back();
    } else if (const auto [state, is_first_visit] = finished.emplace(node, false); is_first_visit) {
      path.push_back(node);
      pending.emplace_back();
      const auto first = std::ssize(pending);
      GraphInternals(graph).append_predecessors(node, pending);
      std::sort(pending.begin() + first, pending.end(), std::greater());
    } else if (!state->second) {
      refuse_cycle(graph, path, node);
    }
  }
  return order;
}

}  // namespace

void GraphEditor::sort(RegionId region) {
  if (is_sorted(graph_, region)) return;
  const std::vector<NodeId> order = postorder(graph_, region);
  at(region).first_node = NodeId();
  for (const NodeId node : order) link(node, NodeId());
}

}  // namespace regraft
