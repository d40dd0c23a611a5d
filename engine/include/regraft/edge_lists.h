// A node's edges and neighbours, as lists for rules. A long one is lazy: its length or an element
// costs no more than a short one's, but it must be read before the graph is next edited.
#pragma once

#include <cstddef>

#include "regraft/graph.h"

namespace regraft {

/// The values of `count` operands from position `first` on. An omitted one is `None`.
Datum operand_list(const Graph& graph, NodeId node, std::size_t first, std::size_t count);
Datum input_edge_list(const Graph& graph, NodeId node);
Datum output_list(const Graph& graph, NodeId node);

// These two leave out the uses by outputs that were only guessed.

Datum use_list(const Graph& graph, ValueId value);
/// The nodes that read any of these outputs of one node, each once.
Datum user_list(const Graph& graph, IdRange<ValueId> values);

}  // namespace regraft
