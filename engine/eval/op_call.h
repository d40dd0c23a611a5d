#pragma once

#include <span>
#include <vector>

#include "engine/program/program.h"
#include "regraft/detail/binding.h"

namespace regraft {

/// Turns the arguments of an op call in a rule into a new node.
class OpCall {
 public:
  OpCall(const detail::Caller& caller, Symbol op);

  void set(Symbol attribute, Datum value);
  void set(Property property, const Datum& value);
  /// From `**attrs`: an attribute that the call names wins, wherever it stands.
  void offer_attributes(const Datum& attributes);
  NodeId build(std::span<const Datum> operands);

 private:
  void drop_stale_offers();
  void withdraw(Symbol attribute);
  DType implied_dtype(std::size_t position, const Datum& number) const;

  const detail::Caller& caller_;
  Rewriter& rewriter_;
  NodeSpec spec_;
  /// The attributes that came from `**attrs`, and that the call does not name.
  std::vector<Symbol> offered_;
};

/// A rank-0 constant. Throws `Skip` if an integer type cannot hold the number.
ValueId scalar_constant(Context& context, const Datum& number, DType dtype);

/// Whether a value that is to be stored holds an unknown or a dynamic dim.
bool holds_unknown(const Datum& datum);

}  // namespace regraft
