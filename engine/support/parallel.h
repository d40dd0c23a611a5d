#pragma once

#include <cstddef>

#include "engine/support/callback.h"

namespace regraft {

/// Calls `task` for each index from `first` up to `end`, on the cores that the process may use. The
/// threads end with the call. If tasks throw, the caller gets what the one of the lowest index
/// threw, as it would without threads.
void run_in_parallel(std::size_t first, std::size_t end, Callback<void(std::size_t)> task);

}  // namespace regraft
