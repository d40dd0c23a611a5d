// How a graph's nodes and edges look in a picture.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "tools/show/listing.h"
#include "tools/show/picture.h"

namespace regraft::tools {

/// An edge into a node. That of a call comes from the called region's result.
struct Inflow {
  NodeId source;
  Picture::Arrow::Kind kind;
  /// Which output it is, if there are several; or the attribute that makes the call.
  std::string label;
};

std::vector<Inflow> inflows(const Graph& graph, NodeId node);

/// Puts the nodes of one graph into a picture, each in its region's cluster.
class Drawing {
 public:
  /// Drawings that share `clusters` share those whose regions have the same `region_path`.
  using Clusters = std::unordered_map<std::string, std::size_t>;

  Drawing(const Graph& graph, Picture& picture, Clusters& clusters)
      : graph_(graph),
        listing_(graph, Listing::Style::Pattern),
        picture_(picture),
        clusters_(clusters) {}

  const Graph& graph() const { return graph_; }
  const Listing& listing() const { return listing_; }
  /// The index of the node's box, which is added in this tone if there is none yet.
  std::size_t box(NodeId node, Picture::Tone tone = Picture::Tone::Faint);

 private:
  std::size_t cluster_of(RegionId region);

  const Graph& graph_;
  Listing listing_;
  Picture& picture_;
  Clusters& clusters_;
  std::unordered_map<NodeId, std::size_t> boxes_;
};

}  // namespace regraft::tools
