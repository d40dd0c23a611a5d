#pragma once

#include <cstddef>
#include <unordered_map>

#include "regraft/graph.h"
#include "regraft/rewriter.h"

namespace regraft::builtin::onnx {

/// Decides whether a fold would bloat the model.
///
/// The verdict depends on the graph as it stands and not on what was folded before, since a budget
/// that ran out would be fresh in a second run, which would then fold more.
class GrowthPolicy {
 public:
  /// For one call of a pass, which has been given this many nodes.
  GrowthPolicy(Session& session, std::size_t nodes);

  /// Whether constants of this size may replace the node.
  bool allows(NodeId node, std::size_t bytes);
  /// Notes a constant that has been added.
  void record(std::size_t bytes) { stock_.constant_bytes += bytes; }

  /// Notes a node of one output whose result is too large to store. What it was allowed passes to
  /// its users, so that a chain is judged by its end. A chain that is costly to compute is not
  /// noted.
  void postpone(NodeId node, std::size_t bytes);
  bool is_postponed(ValueId value) const { return postponed_.contains(value); }

 private:
  /// What it takes to compute a postponed value from constants.
  struct Recipe {
    /// What its nodes together may add.
    std::size_t credit = 0;
    /// The bytes of all their results.
    std::size_t work = 0;
  };

  /// It outlasts calls on a few nodes, since taking it anew for each would be quadratic.
  struct Stock {
    std::size_t constant_bytes = 0;
    /// What any one fold may add; 0 until stock is taken.
    std::size_t allowance = 0;
    /// How many nodes later calls have been given.
    std::size_t age = 0;
  };

  /// Put off until a fold is not tiny, since it looks at every constant.
  void take_stock();
  /// The node's share of the operands that folding will leave unused.
  std::size_t bytes_freed(NodeId node) const;
  bool reads_only_constants(NodeId node) const;

  const Graph& graph_;
  Stock& stock_;
  std::unordered_map<ValueId, Recipe> postponed_;
};

}  // namespace regraft::builtin::onnx
