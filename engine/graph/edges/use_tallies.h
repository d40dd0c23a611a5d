#pragma once

#include <cstddef>
#include <unordered_map>

#include "regraft/graph.h"

namespace regraft {

/// How many uses and users the few values have whose long lists of them rules have asked about. The
/// editor keeps the counts current, so asking again after each edit takes no walk.
class UseTallies {
 public:
  struct Tally {
    std::size_t uses = 0;
    std::unordered_map<NodeId, std::size_t> uses_by_user;
  };

  /// Of one value, or of all the outputs of a node.
  const Tally& of(const Graph& graph, IdRange<ValueId> values);

  /// Call it when a use that has its value is linked, or unlinked.
  void note(const Graph& graph, UseId use, bool is_linked) {
    if (is_counting_) update(graph, use, is_linked);
  }

 private:
  void update(const Graph& graph, UseId use, bool is_linked);

  bool is_counting_ = false;
  std::unordered_map<ValueId, Tally> of_values_;
  std::unordered_map<NodeId, Tally> of_nodes_;
};

}  // namespace regraft
