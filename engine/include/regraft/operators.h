// The rule language's operators. They follow Python, with a third truth value: what is computed
// from an unknown is unknown. Misuse throws `Error`, to which the evaluator adds the place.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "regraft/datum.h"

namespace regraft {

class Graph;

enum class Operator : std::uint8_t {
  // clang-format off
  Add, Subtract, Multiply, Divide, FloorDivide, Modulo, Power,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, In, NotIn, Is, IsNot,
  // clang-format on
};

enum class Truth : std::uint8_t { False, True, Unknown };

// `graph` may be null while rules load; data then holds no ids.

/// Python's truth. A dynamic dim's is unknown.
Truth truth(const Datum& datum);
/// `a == b`. A node equals its output 0, a named dim itself, and a rank-0 tensor its element.
Truth equal(const Graph* graph, const Datum& a, const Datum& b);
Datum apply(const Graph* graph, Operator op, const Datum& a, const Datum& b);
Datum negate(const Datum& datum);
/// `sequence[index]` of a list, a string, a dict, a tensor, a tuple type, or a node's outputs.
Datum subscript(const Graph* graph, const Datum& sequence, const Datum& index);
Datum slice(const Graph* graph, const Datum& sequence, const Datum& start, const Datum& stop,
            const Datum& step);
/// The list that `for` and `*` see: of a list, a string, a dict's keys, a tensor's rows, a tuple
/// type's elements or a node's outputs. Unknown for an unknown.
Datum elements(const Graph* graph, const Datum& sequence);
/// Whether the datum holds no unknown and no dynamic dim, at any depth.
bool is_known(const Datum& datum);

/// As Python's `repr`, in the syntax of rules. A value or a node is its label.
std::string repr(const Graph* graph, const Datum& datum);
/// As Python's `str`: `repr`, but a string is itself.
std::string str(const Graph* graph, const Datum& datum);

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
