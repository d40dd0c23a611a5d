// What an instruction takes over from the one whose place it takes.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/graph/dialect.h"

namespace regraft::hlo {

/// Hands out channels that no instruction of the module has.
class Channels {
 public:
  std::int64_t take(const Graph& graph);
  /// Tells of a new or edited instruction.
  void note(const Graph& graph, NodeId node);

 private:
  /// Absent until one is asked for.
  std::optional<std::int64_t> highest_;
};

/// See `Dialect::inherited_attributes`.
Attributes inheritance(const Graph& graph, NodeId node, NodeId replaced, Succession succession);

/// The attributes of a computation's instruction, as its copy needs them in the place of `call`.
Attributes attributes_at_call(const Graph& graph, NodeId node, NodeId call, Channels& channels);

}  // namespace regraft::hlo
