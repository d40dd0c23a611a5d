// The shapes that come out of a call, a choice among functions, or a loop of one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "regraft/graph.h"

namespace regraft::tf {

class CallTypes {
 public:
  /// One for each output of a node that names functions. Only their shapes are meant.
  std::vector<Type> of(const Graph& graph, NodeId node);

 private:
  /// Absent unless the function takes such arguments and the work stays within bounds.
  std::optional<std::vector<Type>> results(const Graph& graph, RegionId function,
                                           std::vector<Type> arguments);
  /// What holds of a loop's state on every trip.
  std::optional<std::vector<Type>> invariants(const Graph& graph, RegionId body,
                                              std::vector<Type> state);

  /// By a function, and the tuple of its parameters' types.
  std::unordered_map<RegionId, std::unordered_map<std::uint32_t, std::vector<Type>>> known_;
  std::size_t nodes_tried_ = 0;
  int depth_ = 0;
};

}  // namespace regraft::tf
