// Kinds of parameter for functions that work on plain data, and so can run while rules load, but
// that also take the graph's values when there is a graph.
#pragma once

#include "regraft/plugin.h"

namespace regraft::builtin {

/// Any argument, with the graph that its ids belong to; that is null while rules load.
struct Operand {
  const Graph* graph;
  Datum datum;

  /// The datum, or its tensor if it is a constant of the graph.
  Datum data() const;
};

/// Anything that `for` can walk. An unknown one makes the result unknown without a call.
class Sequence {
 public:
  explicit Sequence(const Operand& operand);

  const Graph* graph() const { return graph_; }
  /// The argument as it was given.
  const Datum& source() const { return source_; }
  /// Its elements, as a list.
  const Datum& datum() const { return elements_; }

  List::const_iterator begin() const { return elements_.as_list().begin(); }
  List::const_iterator end() const { return elements_.as_list().end(); }
  std::size_t size() const { return elements_.as_list().size(); }
  const Datum& operator[](std::size_t position) const { return elements_.as_list()[position]; }

 private:
  const Graph* graph_;
  Datum source_;
  Datum elements_;
};

}  // namespace regraft::builtin

namespace regraft::detail {

template <>
struct Argument<builtin::Operand> {
  static constexpr std::optional<Datum::Kind> kKind = std::nullopt;
  static builtin::Operand from(const Caller& caller, const Datum& datum) {
    return {caller.session != nullptr ? &caller.session->graph() : nullptr, datum};
  }
};

template <>
struct Argument<builtin::Sequence> {
  static constexpr std::optional<Datum::Kind> kKind = std::nullopt;
  static builtin::Sequence from(const Caller& caller, const Datum& datum) {
    return builtin::Sequence(Argument<builtin::Operand>::from(caller, datum));
  }
};

template <>
inline bool blocks<builtin::Sequence>(const Datum& datum) {
  return datum.is_unknown();
}

}  // namespace regraft::detail
