// What is known about an op. The facts come from `op` declarations, shipped or a user's.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "regraft/datum.h"

namespace regraft {

struct Function;

/// An operand or output in an op's signature.
struct Port {
  Symbol name;
  /// Its element type if that is fixed; else `type_variable` may tie it to other ports, and to the
  /// attribute of that name, which is a list for a variadic port of mixed types.
  DType dtype = DType::Unknown;
  Symbol type_variable;
  bool optional = false;
  bool variadic = false;
  /// The attribute that gives a variadic port's length, if one does.
  Symbol count;
  /// Whether it passes a mutable reference.
  bool ref = false;
};

struct AttributeInfo {
  Symbol name;
  /// How the format stores it: "int", "floats", "type" and so on. Only the dialect reads this.
  Symbol kind;
  /// `None` if it has no default.
  Datum default_value;
  bool required = false;
};

struct TypeConstraint {
  Symbol variable;
  std::vector<DType> allowed;
};

/// A fact stated as an expression. The function takes the node, then one argument per operand port
/// (a value, `None`, or a list for a variadic port), then one per attribute.
struct Fact {
  Symbol name;
  std::shared_ptr<const Function> function;
};

/// One version of an op.
struct OpInfo {
  Symbol name;
  /// The operator set that brought this version, which lasts until the next one.
  int since = 0;
  /// Whether this version says that the op is gone.
  bool removed = false;
  bool pure = false;
  bool commutative = false;
  /// If not, any operands will do.
  bool has_signature = false;
  /// Whether it takes attributes beyond those listed. Names that start with `_` are always taken.
  bool open_attributes = false;
  std::vector<Port> operands;
  std::vector<Port> outputs;
  std::vector<AttributeInfo> attributes;
  std::vector<TypeConstraint> constraints;
  std::vector<Fact> facts;

  const AttributeInfo* find_attribute(Symbol attribute) const;
  const Fact* find_fact(Symbol fact) const;
  std::size_t min_operands() const;
  /// `SIZE_MAX` if there is no bound.
  std::size_t max_operands() const;
};

}  // namespace regraft
