#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "engine/program/program.h"
#include "regraft/graph.h"

namespace regraft::refute {

/// The patterns that a trial's graph is made to match.
struct Plan {
  std::vector<Pattern> patterns;
  std::size_t slot_count = 0;
  /// An example's patterns spell out one graph, from which each trial departs in a few places.
  bool is_example = false;
  /// By slot, the types of an example's inputs.
  std::vector<Type> input_types;
  std::optional<int> opset;
};

Plan plan_of(const Rule& rule);
/// The nodes within `depth` edges above `roots`, as an example. None if they are too many.
std::optional<Plan> excerpt(const Graph& graph, const std::vector<NodeId>& roots,
                            std::size_t depth);
/// How many ops deep the patterns are.
std::size_t depth_of(const Plan& plan);

}  // namespace regraft::refute
