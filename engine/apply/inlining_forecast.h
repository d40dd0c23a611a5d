#pragma once

#include <cstddef>
#include <unordered_map>
#include <unordered_set>

#include "regraft/graph.h"

namespace regraft {

/// How many nodes the model's own calls come to when they are inlined at every depth. The limits of
/// a run grow by that much, so a small file of nested calls counts as the large model that it is.
class InliningForecast {
 public:
  explicit InliningForecast(const Graph& graph) : graph_(graph) {}

  /// Call it before `region` is inlined at `root`. Throws `Error` once calls within calls are being
  /// inlined on the way to more nodes than the limit.
  void note(RegionId region, NodeId root);
  std::size_t nodes() const { return nodes_; }
  bool has_refused() const { return has_refused_; }

 private:
  /// Just past the limit for anything larger, and `kEndless` if calls form a cycle.
  std::size_t size_of(RegionId region);

  const Graph& graph_;
  std::unordered_map<RegionId, std::size_t> sizes_;
  std::unordered_set<NodeId> roots_;
  std::size_t nodes_ = 0;
  /// The first region that did not fit within the limit, and the graph's size at that time.
  RegionId excessive_;
  std::size_t nodes_before_excess_ = 0;
  bool has_refused_ = false;
};

}  // namespace regraft
