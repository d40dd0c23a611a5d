// What TensorFlow's rule sets need of the whole graph.
#pragma once

#include "regraft/plugin.h"

namespace regraft::builtin {

void register_collective_order(Registry& registry);
void register_partition(Registry& registry);

}  // namespace regraft::builtin
