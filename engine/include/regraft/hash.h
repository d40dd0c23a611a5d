#pragma once

#include <cstddef>
#include <cstdint>

namespace regraft {

/// Folds one more word into a hash.
constexpr std::size_t mix(std::size_t hash, std::uint64_t word) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t product = (hash ^ word) * kGoldenRatio + 1;
  return product ^ (product >> 29U);
}

}  // namespace regraft
