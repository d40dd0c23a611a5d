// The parts of the operators that compare. engine/operators.h declares `equal` and `truth`.
#pragma once

#include <compare>
#include <optional>

#include "engine/operators.h"

namespace regraft {

/// Python's order of numbers, of strings and of lists; empty if it is unknown. Throws `Error` for
/// kinds that have none.
std::optional<std::partial_ordering> compare(const Graph* graph, const Datum& a, const Datum& b);

/// `item in container`.
Truth contains(const Graph* graph, const Datum& container, const Datum& item);

inline Truth to_truth(bool holds) { return holds ? Truth::True : Truth::False; }

inline Datum to_datum(Truth truth) {
  return truth == Truth::Unknown ? Datum::unknown() : Datum(truth == Truth::True);
}

inline Truth opposite(Truth truth) {
  return truth == Truth::Unknown ? truth : to_truth(truth == Truth::False);
}

/// Whether `test` holds of every index below `count`. One that is false outweighs any unknown.
template <class Test>
Truth for_all(std::size_t count, Test test) {
  Truth result = Truth::True;
  for (std::size_t i = 0; i < count; ++i) {
    const Truth part = test(i);
    if (part == Truth::False) return part;
    if (part == Truth::Unknown) result = part;
  }
  return result;
}

/// Whether `test` holds of some index below `count`. One that is true outweighs any unknown.
template <class Test>
Truth for_some(std::size_t count, Test test) {
  return opposite(for_all(count, [&](std::size_t i) { return opposite(test(i)); }));
}

/// Whether the datum is unknown or a dynamic dim, so that nothing can be computed from it.
inline bool is_indefinite(const Datum& datum) {
  return datum.is_unknown() || datum.is(Datum::Kind::Dim);
}

}  // namespace regraft
