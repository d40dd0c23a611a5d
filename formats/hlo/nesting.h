#pragma once

#include <functional>
#include <unordered_set>

#include "formats/hlo/module.h"
#include "regraft/graph.h"

namespace regraft::hlo {

/// Which of a module's nests can be written as they were read. Any other is taken apart: its
/// nested instructions get names and lines, and its computations go before their caller's.
class Nesting {
 public:
  Nesting() = default;
  /// `keeps_text` says whether a live instruction, taken by itself, could be copied.
  Nesting(const Graph& graph, const Module& module, const std::function<bool(NodeId)>& keeps_text);

  /// These two say whether it is written as a part of another instruction's text.
  bool stays_nested(NodeId node) const { return !nested_.empty() && nested_.contains(node); }
  bool stays_inline(RegionId region) const { return inline_.contains(region); }
  /// Whether it held, or was held by, a text that cannot be copied.
  bool is_taken_apart(NodeId node) const { return !apart_.empty() && apart_.contains(node); }

 private:
  std::unordered_set<NodeId> nested_;
  std::unordered_set<RegionId> inline_;
  std::unordered_set<NodeId> apart_;
};

}  // namespace regraft::hlo
