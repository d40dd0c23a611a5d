#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "regraft/graph.h"

namespace regraft {

/// One application of a rule or a builtin pass that was committed or skipped.
struct Event {
  std::string_view rule;
  NodeId root;
  /// Empty if it was committed.
  std::string_view skip_reason;
};

/// Any of these may be empty.
struct Observer {
  std::function<void(const Graph&, const Event&)> trace;
  std::function<void(std::string_view)> warning;
  /// Called every few thousand nodes, with the applications so far.
  std::function<void(std::size_t)> progress;
};

}  // namespace regraft
