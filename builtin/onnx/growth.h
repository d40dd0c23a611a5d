#pragma once

#include <cstddef>
#include <unordered_map>

#include "regraft/graph.h"

namespace regraft::builtin::onnx {

/// Decides whether a fold would bloat the model.
///
/// The verdict depends on the graph as it stands and not on what was folded before, since a budget
/// that ran out would be fresh in a second run, which would then fold more.
class GrowthPolicy {
 public:
  explicit GrowthPolicy(const Graph& graph) : graph_(graph) {}

  /// Whether constants of this size may replace the node.
  bool allows(NodeId node, std::size_t bytes);
  /// Notes a constant that has been added.
  void record(std::size_t bytes) { constant_bytes_ += bytes; }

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

  /// Put off until a fold is not tiny, since it looks at every constant.
  void take_stock();
  /// The node's share of the operands that folding will leave unused.
  std::size_t bytes_freed(NodeId node) const;
  bool reads_only_constants(NodeId node) const;

  const Graph& graph_;
  std::size_t constant_bytes_ = 0;
  /// What any one fold may add; 0 until stock is taken.
  std::size_t allowance_ = 0;
  std::unordered_map<ValueId, Recipe> postponed_;
};

}  // namespace regraft::builtin::onnx
