#pragma once

#include <unordered_map>

#include "regraft/graph.h"

namespace regraft::builtin {

/// Gives each device one spelling, by completing names from
/// "/job:localhost/replica:0/task:0/device:CPU:0".
class Devices {
 public:
  /// Throws `Error`, naming the node, if its device cannot be parsed.
  Symbol of(const Graph& graph, NodeId node);

 private:
  std::unordered_map<Symbol, Symbol> completed_;
};

}  // namespace regraft::builtin
