// Values that change after they are made, so that it matters who shares one and when it is read.
#pragma once

#include <vector>

#include "regraft/graph.h"

namespace regraft {

/// Whether the op's signature says that the value is a mutable reference.
bool is_reference(const Graph& graph, ValueId value);
/// Whether it says that the operand must be one.
bool takes_reference(const Graph& graph, UseId use);

/// Whether the node's outputs may be in the buffer of that operand, by its op's `views` fact.
bool may_view(const Graph& graph, UseId use);
/// Whether the node writes into that operand, by its op's `overwrites` fact.
bool overwrites(const Graph& graph, UseId use);

/// The values that may share a buffer with one that an op `overwrites`, or that a graph's caller
/// takes over. Sharing is followed through views and calls, and the set only grows.
class OverwrittenValues {
 public:
  explicit OverwrittenValues(const Graph& graph);

  bool empty() const { return marks_.empty(); }
  bool contains(ValueId value) const {
    return value.index() < marks_.size() && marks_[value.index()];
  }

  /// Takes account of a node that is new, or of an operand that has changed.
  void note(NodeId node);
  void note(UseId use);

 private:
  bool is_taken_over(UseId use) const;
  void spread_from(ValueId start);

  const Graph& graph_;
  std::vector<bool> marks_;
};

}  // namespace regraft
