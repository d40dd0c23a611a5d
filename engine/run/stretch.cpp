#include "engine/run/stretch.h"

#include <algorithm>
#include <utility>

namespace regraft {
namespace {

constexpr std::size_t kStretchLength = 24;

bool comes_first(const Graph& graph, NodeId a, NodeId b) {
  const auto holder = [&](NodeId node) { return graph.owner(graph.region(node)); };
  const auto depth_of = [&](NodeId node) {
    int depth = 0;
    for (node = holder(node); node; node = holder(node)) ++depth;
    return depth;
  };
  const int excess = depth_of(a) - depth_of(b);
  for (int i = 0; i < excess; ++i) a = holder(a);
  for (int i = 0; i > excess; --i) b = holder(b);
  if (a == b) return excess > 0;
  while (holder(a) != holder(b)) {
    a = holder(a);
    b = holder(b);
  }
  return graph.region(a) == graph.region(b) ? graph.precedes(a, b)
                                            : graph.region(a) < graph.region(b);
}

}  // namespace

Stretch::Stretch(const Graph& graph) : graph_(graph), node_limit_(graph.node_limit()) {
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region)) nodes_.push_back(node);
  }
  arrange();
}

void Stretch::refresh() {
  const std::size_t first = std::exchange(node_limit_, graph_.node_limit());
  for (const NodeId node : IdRange<NodeId>(first, node_limit_ - first)) {
    if (!graph_.is_live(node) || graph_.is_result(node)) continue;
    nodes_.push_back(node);
    // So it also follows a change that spreads against the edges.
    for (const UseId use : graph_.operands(node)) {
      if (graph_.value(use)) nodes_.push_back(graph_.producer(graph_.value(use)));
    }
  }
  arrange();
}

void Stretch::advance() {
  nodes_.clear();
  arrange();
}

void Stretch::arrange() {
  std::erase_if(nodes_, [this](NodeId node) { return !graph_.is_live(node); });
  for (; nodes_.size() < kStretchLength && !ahead_.empty(); ahead_.pop_back()) {
    if (graph_.is_live(ahead_.back())) nodes_.push_back(ahead_.back());
  }
  std::ranges::sort(nodes_, [this](NodeId a, NodeId b) { return comes_first(graph_, a, b); });
  nodes_.erase(std::unique(nodes_.begin(), nodes_.end()), nodes_.end());
  for (; nodes_.size() > kStretchLength; nodes_.pop_back()) ahead_.push_back(nodes_.back());
}

}  // namespace regraft
