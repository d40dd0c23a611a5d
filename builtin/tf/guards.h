#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "builtin/tf/control_flow.h"

namespace regraft::builtin {

/// A node's guard is the set of choices, made by `Switch` nodes, without which it is dead. Equal
/// sets have one number.
class Guards {
 public:
  using Guard = std::uint32_t;

  Guards(const Graph& graph, RegionId region);

  Guard of(NodeId node) const { return of_node_[node.index()]; }

 private:
  /// A predicate, and the output that it must select.
  using Choice = std::pair<ValueId, std::size_t>;
  using Choices = std::vector<Choice>;

  Guard compute(NodeId node);
  Guard through(ValueId value);
  Guard unite(Guard a, Guard b);
  Guard intersect(Guard a, Guard b);
  Guard intern(Choices choices);

  const Graph& graph_;
  IdentitySkipper identities_;
  std::map<Choices, Guard> numbers_;
  std::vector<const Choices*> sets_;
  std::vector<Guard> of_node_;
};

}  // namespace regraft::builtin
