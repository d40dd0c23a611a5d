#pragma once

#include <cstdint>
#include <vector>

#include "builtin/tf/frames.h"
#include "regraft/rewriter.h"

namespace regraft::builtin {

/// One node's part in a collective.
struct Member {
  NodeId node;
  std::uint32_t instance = 0;
  std::uint32_t lane = 0;
};

/// The nodes with one pair of keys. None can finish until all have started.
struct Instance {
  std::int64_t key = 0;
  std::int64_t group = 0;
  std::vector<Member> members;
};

/// The collectives of one graph.
struct Collectives {
  RegionId region;
  /// By their keys, so a higher instance has a greater index.
  std::vector<Instance> instances;
  /// A lane is the members that share a device, a loop and a branch. Only these can be linked: a
  /// control edge from a dead node kills its target, and one between loops is invalid.
  std::vector<std::vector<Member>> lanes;
  /// What the `wait_for` attributes say: the first node goes before the second.
  std::vector<std::pair<NodeId, NodeId>> waits;
};

/// Follows the param `ops`. Throws `Error`, naming the nodes, for a key that is missing or reused.
Collectives find_collectives(Session& session, RegionId region, const Frames& frames);

}  // namespace regraft::builtin
