#pragma once

#include "formats/format.h"

namespace regraft::hlo {

std::unique_ptr<Graph> read_module(std::shared_ptr<const Input> input, const ReadOptions& options);

}  // namespace regraft::hlo
