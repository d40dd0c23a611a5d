// A graph's parts, and the names by which they can be found again in another graph.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "regraft/graph.h"

namespace regraft::tools {

/// Region by region, each in order and with its result last.
std::vector<NodeId> all_nodes(const Graph& graph);

/// The region's parameters. In a format that lists none, the nodes whose op states the fact `fed`,
/// in the order of their names.
std::vector<NodeId> inputs_of(const Graph& graph, RegionId region);

/// The name by which the format refers to the node: its first output's, or else its own.
std::string_view lasting_name(const Graph& graph, NodeId node);
/// A name that the region keeps when its graph is written and read again; empty for the main one.
std::string region_path(const Graph& graph, RegionId region);

/// 0 if the dialect has no operator sets.
int opset_of(const Graph& graph);

}  // namespace regraft::tools
