#pragma once

#include <vector>

#include "formats/format.h"

namespace regraft::tf {

/// "pb", "pbtxt", "meta" and "savedmodel".
std::vector<Format> formats();

}  // namespace regraft::tf
