// What an expression is sure to give, as far as can be told without a graph.
#pragma once

#include <optional>
#include <vector>

#include "engine/program/program.h"

namespace regraft::dsl {

/// What is sure of a datum, unless it is `None` or unknown.
struct Evident {
  /// Absent if it may be of any kind. `Dim` is a size in a shape, which may also be an int.
  std::optional<Datum::Kind> kind;
  /// For a node, the ops that it may have; empty if any.
  std::vector<Symbol> ops;
};

/// A variable that is bound in several ways may be anything, throughout its rule.
class EvidentKinds {
 public:
  /// For the body of a function, of whose variables nothing is known.
  EvidentKinds() = default;
  explicit EvidentKinds(const Rule& rule);

  Evident of(const Expr& expr) const;

  /// What the operator makes of typical operands of these kinds; nothing if it refuses them.
  static std::optional<Datum> attempt(Operator op, Datum::Kind a, Datum::Kind b);

 private:
  void count_bindings(const Clause& clause);
  void count_bindings(const Target& target);
  void note(const Clause& clause);
  void note(const Pattern& pattern);
  std::optional<Datum::Kind> kind_of(const Expr& expr) const;

  /// By slot: how many `let` and `for` clauses bind it.
  std::vector<std::size_t> assignments_;
  /// By slot; absent until something binds it.
  std::vector<std::optional<Evident>> variables_;
};

}  // namespace regraft::dsl
