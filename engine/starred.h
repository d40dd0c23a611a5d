// The `*rest` in a target such as `first, *rest`.
#pragma once

#include <optional>

#include "engine/program.h"

namespace regraft {

// A target with parts binds no slot itself, so that field holds the position, counted from 1.

inline void set_starred_part(Target& target, std::size_t position) {
  target.slot = static_cast<Slot>(position + 1);
}

/// The part that takes the list of the elements which the other parts leave.
inline std::optional<std::size_t> starred_part(const Target& target) {
  return target.slot == 0 ? std::nullopt : std::optional<std::size_t>(target.slot - 1);
}

}  // namespace regraft
