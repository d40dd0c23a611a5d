#pragma once

#include <cstdint>
#include <vector>

#include "regraft/graph.h"

namespace regraft {

/// What an edge from a node passes on beside a value, given all that the node itself depends on.
/// It is worked out once for each node that is asked about, and never shrinks.
class Lineage {
 public:
  explicit Lineage(const Graph& graph) : graph_(graph) {}

  /// Whether it follows a control edge or an effect, or may not run at all. A parameter does if
  /// a lazy call of its function does.
  bool matters(NodeId node) { return (resolve(node) & kMatters) != 0; }
  /// Whether it is in a branch or a loop.
  bool may_be_dead(NodeId node) { return (resolve(node) & kMayBeDead) != 0; }

  /// Takes account of an edge that an application has added.
  void note_data_edge(NodeId source, NodeId target) { note_edge(source, target, 0); }
  void note_control_edge(NodeId source, NodeId target) { note_edge(source, target, kMatters); }
  /// Takes account of the functions that a node has come to call.
  void note_calls(NodeId node);

 private:
  using Traits = std::uint8_t;
  static constexpr Traits kResolved = 1U << 0U;
  static constexpr Traits kMatters = 1U << 1U;
  static constexpr Traits kMayBeDead = 1U << 2U;

  Traits known(NodeId node) const {
    return node.index() < traits_.size() ? traits_[node.index()] : 0;
  }
  Traits own_traits(NodeId node) const;
  void append_sources(NodeId node, std::vector<NodeId>& sources) const;
  void append_targets(NodeId node, std::vector<NodeId>& targets) const;
  Traits resolve(NodeId start);
  void spread(NodeId start, Traits traits);
  void note_edge(NodeId source, NodeId target, Traits traits);

  const Graph& graph_;
  std::vector<Traits> traits_;
  std::vector<NodeId> scratch_;
};

}  // namespace regraft
