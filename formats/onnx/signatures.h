#pragma once

#include "regraft/plugin.h"

namespace regraft::onnx {

/// The function that tells rules what a subgraph's signature states, which inference distrusts.
void register_signatures(Registry& registry);

}  // namespace regraft::onnx
