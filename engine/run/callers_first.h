#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "engine/graph/id_set.h"
#include "regraft/graph.h"

namespace regraft {

/// The order in which rules that inline sweep the regions. From the callees up, each function of a
/// chain would get a copy of all those below it, only to be removed with its last call.
class CallersFirst {
 public:
  explicit CallersFirst(Graph& graph);

  /// Each after those that call or hold it, recursion aside.
  std::span<const RegionId> regions() const { return regions_; }
  /// Whether the sweep, on reaching the region, has left it without a caller that stays.
  bool is_abandoned(RegionId region);

 private:
  bool has_lost_callers(RegionId region) const;

  Graph& graph_;
  std::vector<RegionId> regions_;
  /// Those that stay without a caller.
  IdSet<RegionId> exported_;
  /// The first of `regions_`.
  IdSet<RegionId> judged_;
  IdSet<RegionId> abandoned_;
  std::size_t region_limit_;
};

}  // namespace regraft
