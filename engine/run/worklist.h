#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "engine/graph/id_set.h"
#include "engine/match/rule_index.h"

namespace regraft {

/// Every node, operands first, with its op. Rule sets sweep an unchanged graph many times, and this
/// is a tenth the size of the records that it saves them from walking.
class Census {
 public:
  struct Entry {
    NodeId node;
    Symbol op;
  };

  /// Lasts until the next call.
  std::span<const Entry> of(const Graph& graph);
  /// With the regions in this order.
  std::span<const Entry> of(const Graph& graph, std::span<const RegionId> regions);

 private:
  std::vector<Entry> entries_;
  std::optional<std::uint64_t> revision_;
};

/// The nodes of one sweep: all that there are, operands first, and between them the nodes that
/// applications have affected since they were visited.
///
/// Revisits reach only a short way from a change, which keeps an application's cost independent of
/// the graph. If they have had to stop short, another sweep is needed.
class Worklist {
 public:
  /// Leaves out the nodes from `node_limit` on.
  Worklist(const Graph& graph, std::span<const Census::Entry> sweep, const RuleIndex& index,
           std::size_t node_limit);

  /// Absent at the end. Gives only live nodes that some rule could match.
  NodeId next();
  /// The new and the changed nodes, and the roots of the patterns that could hold them.
  void revisit(const NodeSet& touched);
  /// Likewise for nodes that have lost a use, which matters only where a rule has failed.
  void revisit_released(std::span<const NodeId> released);
  /// A root that outlives its application goes on before the sweep does. If it merges its siblings
  /// into itself, their uses then move once, and not from each sibling to the next.
  void revisit_root(NodeId root) { revisit(root, 0); }
  /// Also revisits what the touched nodes read or wait for. A change that spreads against the edges
  /// would otherwise take a sweep for each step.
  void revisit_sources(const NodeSet& touched);
  /// Whether `revisit` has reached every node whose pattern could hold one that was touched.
  bool has_reached_all() const { return has_reached_all_; }

 private:
  enum class State : std::uint8_t { Done, Unswept, Queued };

  void revisit(NodeId node, std::size_t levels) {
    // The users of a node that the sweep has yet to reach come after it anyway, since a nested
    // region is swept after the one that it reads.
    if (states_[node.index()] != State::Unswept) revisit_swept(node, levels);
  }
  void revisit_swept(NodeId node, std::size_t levels);

  const Graph& graph_;
  const RuleIndex& index_;
  std::size_t node_limit_;
  std::span<const Census::Entry> unswept_;
  std::deque<NodeId> revisits_;
  std::vector<State> states_;
  std::size_t budget_ = 0;
  bool has_reached_all_ = true;
  bool is_reading_ahead_ = false;
};

}  // namespace regraft
