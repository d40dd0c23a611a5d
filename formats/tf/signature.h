// What an op's signature says about one node: how many tensors each port has, and of which types.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/graph/op_table.h"
#include "regraft/rewriter.h"

namespace regraft::tf {

/// Gives a node's attribute, or `None` if the node does not state it.
using AttributeLookup = std::function<Datum(Symbol)>;

/// Reads an OpDef: a function's signature, or an op that a MetaGraphDef describes.
OpInfo decode_op_def(const Graph& graph, std::string_view message);

/// The number of tensors in a port. Absent if the attributes do not say.
std::optional<std::size_t> port_length(const OpInfo& op, const Port& port,
                                       const AttributeLookup& lookup);
/// One per output, up to the first port whose length is not known.
std::vector<DType> output_dtypes(const OpInfo& op, const AttributeLookup& lookup);

/// One of `output_dtypes`, at a cost that does not grow with their number.
DType output_dtype(const OpInfo& op, std::size_t position, const AttributeLookup& lookup);

/// Fills in the attributes that follow from a new node's operands and stated types, such as `T`
/// and `N`, and gives it its number of outputs.
void derive_attributes(const Graph& graph, const OpInfo& op, NodeSpec& spec);

}  // namespace regraft::tf
