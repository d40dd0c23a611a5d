#pragma once

#include <unordered_set>

#include "regraft/graph.h"

namespace regraft {

/// The values that may be in the buffer of a reference which is written after something was read.
/// They change with it, and a value that was computed from one does not.
class VariableViews {
 public:
  explicit VariableViews(const Graph& graph);

  bool empty() const { return values_.empty(); }
  bool contains(ValueId value) const { return values_.contains(value); }

  /// Takes account of an operand that has changed.
  void note(UseId use);

 private:
  void find_writes(RegionId region);
  void spread_from(ValueId start);

  const Graph& graph_;
  std::unordered_set<ValueId> values_;
};

}  // namespace regraft
