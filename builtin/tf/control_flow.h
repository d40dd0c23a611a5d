// TensorFlow 1 spells loops and branches with six ordinary ops.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "regraft/graph.h"

namespace regraft::builtin {

enum class FlowOp : std::uint8_t { None, Enter, Exit, Merge, Switch, NextIteration, LoopCond };

/// An op's other forms, such as `RefSwitch` and `_SwitchN`, count as the plain one.
FlowOp flow_op(const Graph& graph, NodeId node);

/// The graphs that are not functions. A SavedModel may have several.
std::vector<RegionId> top_level_graphs(const Graph& graph);

/// Looks through `Identity` nodes, and walks no chain of them twice.
class IdentitySkipper {
 public:
  ValueId skip(const Graph& graph, ValueId value);

 private:
  std::unordered_map<ValueId, ValueId> sources_;
};

}  // namespace regraft::builtin
