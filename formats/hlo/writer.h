#pragma once

#include "formats/format.h"

namespace regraft::hlo {

/// Whatever no rule touched is written as it was read, byte for byte.
void write_module(const Graph& graph, Output& output);

}  // namespace regraft::hlo
