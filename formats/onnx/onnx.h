#pragma once

#include <vector>

#include "formats/format.h"

namespace regraft::onnx {

std::vector<Format> formats();

}  // namespace regraft::onnx
