// The reasons to skip an application that can be seen before the graph is touched.
#pragma once

#include "engine/apply/application.h"

namespace regraft {

/// Throws `Skip` if `value` would come to have a provably different type.
void check_same_type(const Graph& graph, ValueId value, Type replacement);

/// Throws `Skip` if a replacement is of another type, or no longer waits for the control inputs of
/// an inner node that the replaced value was computed from.
void check_replacements(const Application& application);

}  // namespace regraft
