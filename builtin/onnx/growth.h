#pragma once

#include <cstddef>

#include "regraft/graph.h"

namespace regraft::builtin::onnx {

/// Decides whether a fold would bloat the model.
///
/// The verdict depends on the graph as it stands and not on what was folded before, since a budget
/// that ran out would be fresh in a second run, which would then fold more.
class GrowthPolicy {
 public:
  explicit GrowthPolicy(const Graph& graph);

  /// Whether constants of this size may replace the node.
  bool allows(NodeId node, std::size_t bytes) const;
  /// Notes a constant that has been added.
  void record(std::size_t bytes) { constant_bytes_ += bytes; }

 private:
  /// The node's share of the operands that folding will leave unused.
  std::size_t bytes_freed(NodeId node) const;

  const Graph& graph_;
  std::size_t constant_bytes_ = 0;
  /// What any one fold may add.
  std::size_t allowance_ = 0;
};

}  // namespace regraft::builtin::onnx
