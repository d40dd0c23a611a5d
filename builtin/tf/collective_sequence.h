#pragma once

#include <cstdint>
#include <vector>

#include "builtin/tf/dependencies.h"

namespace regraft::builtin {

/// Each instance's position in one sequence for all devices, which respects every dependency and
/// otherwise puts higher keys first.
///
/// An instance is ready once all that it depends on is placed, and is free if, besides, every
/// higher one that shares a lane with it is placed or depends on it. Each step places the highest
/// free instance or, if there is none, the highest ready one.
std::vector<std::uint32_t> sequence_instances(const Collectives& collectives,
                                              const Dependencies& dependencies);

}  // namespace regraft::builtin
