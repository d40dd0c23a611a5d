// The library functions that rules add or leave without a caller.
#pragma once

#include <string>
#include <vector>

#include "formats/tf/model.h"

namespace regraft::tf {

std::string argument_name(std::size_t index);

/// That of a function that a rule has built. Throws `Skip` if an element type is unknown.
OpInfo signature_of(const Graph& graph, RegionId function);

/// The file's functions that something other than a call may name: saved objects, the table of
/// gradients, or an attribute within an attribute.
std::vector<RegionId> functions_named_elsewhere(const Graph& graph, const Model& model);

}  // namespace regraft::tf
