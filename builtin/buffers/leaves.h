#pragma once

#include <unordered_map>

#include "regraft/graph.h"

namespace regraft::builtin {

/// Consecutive leaves of one value. A tuple has its elements' leaves, depth first; any other value
/// is one leaf. Each leaf has a buffer.
struct Leaves {
  ValueId value;
  std::size_t first = 0;
  std::size_t count = 0;
};

/// Finds the leaves of values, and remembers the layout of each tuple type.
class LeafFinder {
 public:
  explicit LeafFinder(const Graph& graph) : graph_(graph) {}

  /// The leaves of the element that `path` leads to, or of the whole value. Throws `Error` if there
  /// is no such element.
  Leaves find(ValueId value, std::span<const std::int64_t> path = {});

 private:
  std::size_t count(Type type);
  /// Each element's first leaf, and then the number of leaves.
  const std::vector<std::size_t>& starts(Type tuple);

  const Graph& graph_;
  std::unordered_map<std::uint32_t, std::vector<std::size_t>> starts_;
};

}  // namespace regraft::builtin
