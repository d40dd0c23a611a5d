#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "builtin/tf/dependencies.h"

namespace regraft::builtin {

/// The instances that depend on each instance. Numbered in the order in which a depth-first search
/// finishes them, they form a few long runs, where sets would take quadratic space.
class Descendants {
 public:
  /// The numbers from `begin` up to, and not including, `end`.
  struct Run {
    std::uint32_t begin;
    std::uint32_t end;
  };

  Descendants(const Dependencies& dependencies, std::size_t instance_count);

  std::uint32_t number(std::size_t instance) const { return numbers_[instance]; }
  std::uint32_t instance(std::size_t number) const { return instances_[number]; }
  /// In order, and with the instance itself.
  std::span<const Run> of(std::size_t instance) const { return runs_[instance]; }

 private:
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> instances_;
  std::vector<std::vector<Run>> runs_;
};

}  // namespace regraft::builtin
