// How a node's operands and outputs fall into the ports of its op's signature.
#pragma once

#include <boost/container/small_vector.hpp>
#include <span>

#include "engine/graph/op_table.h"

namespace regraft {

/// The port of each of `count` operands; null for those that the signature has no room for.
boost::container::small_vector<const Port*, 4> operand_ports(const OpInfo& op, std::size_t count,
                                                             const Attributes& attributes);

/// How many outputs a node has if nothing asks for the optional ones.
std::size_t default_output_count(const OpInfo& op, const Attributes& attributes);

}  // namespace regraft
