#pragma once

#include <cstddef>
#include <string>

#include "engine/support/source.h"
#include "regraft/ids.h"

namespace regraft {

/// How far a rule got at a node, on the attempt that got furthest.
struct Miss {
  /// The pattern or clause that failed.
  Span span;
  /// Where it failed, which may be an inner node.
  NodeId node;
  /// Wanted beside found: "axis is -1, not 1".
  std::string reason;
  /// Greater for a nearer miss; 0 if the root's op is another.
  std::size_t progress = 0;
};

}  // namespace regraft
