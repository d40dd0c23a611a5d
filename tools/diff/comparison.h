// Whether two graphs, or two nodes of different graphs, are the same.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "regraft/graph.h"

namespace regraft::tools {

/// A hash of an attribute that means the same in any graph. It reads tensors, but not regions.
std::size_t fingerprint(const Graph& graph, const Datum& datum);

/// The attributes that are present and differ from their defaults.
Attributes telling_attributes(const Graph& graph, NodeId node);

/// Why the graphs differ, if they do. Names and the order of nodes do not count, nor does the way
/// a constant is stored or shared, nor a type that only one side knows.
std::optional<std::string> structural_difference(const Graph& expected, const Graph& actual);

}  // namespace regraft::tools
