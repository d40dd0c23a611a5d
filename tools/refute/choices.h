// A trial is a function of its choices, so varying and shrinking it need know nothing of graphs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "regraft/symbol.h"

namespace regraft::refute {

/// Its sequence is the same on every platform, which that of a distribution is not.
using Random = std::mt19937_64;

/// What some choices are about. Those of one topic keep their meaning when another's change.
struct Topic {
  /// A part of the pattern, or null for the whole trial.
  const void* part = nullptr;
  Symbol role;
  std::size_t index = 0;

  friend bool operator==(const Topic&, const Topic&) = default;
};

struct Decision {
  Topic topic;
  /// A smaller one gives a simpler graph.
  std::vector<std::uint32_t> draws;
};

using Choices = std::vector<Decision>;

/// Repeats the choices that it is given, and records those that are made.
class Chooser {
 public:
  /// Further choices come from `random`; without that they are the simplest.
  Chooser(const Choices& given, Random* random) : given_(given), random_(random) { turn_to({}); }

  void turn_to(const Topic& topic);
  std::size_t below(std::size_t bound);
  /// True one time in `odds`.
  bool chance(std::size_t odds) { return below(odds) == odds - 1; }
  template <class Range>
  auto pick(const Range& options) {
    return options[below(std::size(options))];
  }

  Choices made() const;

 private:
  const Choices& given_;
  Random* random_;
  Choices made_;
  std::size_t current_ = 0;
  const Decision* repeated_ = nullptr;
};

/// The same but for a few decisions.
Choices varied(Choices choices, Random& random);
/// Choices that are one step simpler, the longest steps first.
std::vector<Choices> simplified(const Choices& choices);
/// Falls with every step that `simplified` takes, so shrinking by it ends.
std::size_t weight(const Choices& choices);

}  // namespace regraft::refute
