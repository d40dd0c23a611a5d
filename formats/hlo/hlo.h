#pragma once

#include <vector>

#include "formats/format.h"

namespace regraft::hlo {

/// XLA's HLO text.
std::vector<Format> formats();

}  // namespace regraft::hlo
