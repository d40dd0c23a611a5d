// Puts a region that was read in any order into the order that the engine maintains.

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"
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
  const auto inputs_by_id = [&](NodeId node, std::vector<NodeId>& inputs) {
    const auto first = std::ssize(inputs);
    GraphInternals(graph).append_predecessors(node, inputs);
    std::sort(inputs.begin() + first, inputs.end());
  };
  std::vector<NodeId> order;
  std::vector<NodeId> path;
  const auto enter =
      at_event<boost::on_discover_vertex>([&](NodeId node) { path.push_back(node); });
  const auto refuse =
      at_event<boost::on_back_edge>([&](auto edge) { refuse_cycle(graph, path, edge.second); });
  const auto finish = at_event<boost::on_finish_vertex>([&](NodeId node) {
    order.push_back(node);
    path.pop_back();
  });

  SparseColors<NodeId> colors;
  std::vector<NodeId> scratch;
  for (const NodeId node : graph.nodes(region)) {
    visit_from(unfolding(inputs_by_id, scratch), node, boost::make_assoc_property_map(colors),
               std::pair(enter, std::pair(refuse, finish)));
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
