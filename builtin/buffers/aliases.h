// What one node says about shared buffers, through its op's facts and its own attributes.
// docs/buffer-symbols.md describes the facts.
#pragma once

#include <string>
#include <vector>

#include "builtin/buffers/leaves.h"

namespace regraft::builtin {

/// Equally many leaves, which share buffers pair by pair.
struct Alias {
  Leaves first;
  Leaves second;
};

/// An output that is declared to be a ref of an output of the node with some name.
struct NamedRef {
  ValueId value;
  std::string source;
  std::int64_t source_index = 0;
};

/// One subgraph of one node.
struct CallSite {
  NodeId node;
  /// Empty if the node has no other subgraph.
  std::string role;
  RegionId region;
  /// Between the subgraph's parameters and results and the node's operands and outputs.
  std::vector<Alias> boundary;
};

/// What the nodes of one graph say.
struct Aliases {
  std::vector<Alias> refs;
  std::vector<NamedRef> named_refs;
  std::vector<CallSite> call_sites;
};

/// Adds what the node says. Throws `Error`, naming the node, if it says something impossible.
void collect_aliases(const Graph& graph, NodeId node, LeafFinder& leaves, Aliases& aliases);

}  // namespace regraft::builtin
