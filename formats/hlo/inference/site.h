// What the shape rules of single opcodes are written against.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/hlo/inference/arrays.h"
#include "regraft/graph.h"

namespace regraft::hlo {

/// XLA's parser infers a result for some instructions that its verifier refuses, such as the sum
/// of an array and a scalar, or of two precisions.
enum class Rigor : bool { Parser, Verifier };

/// An instruction whose result is being inferred. Outside a test's graph, its operands' types are
/// fully known.
/// A member that finds the instruction invalid throws `Skip`.
class Site {
 public:
  /// `stated` is the type that the instruction is to have; unknown if that is the question.
  Site(const Graph& graph, NodeId node, const Attributes& attributes, Type stated,
       Rigor rigor = Rigor::Verifier)
      : graph_(graph), node_(node), attributes_(attributes), stated_(stated), rigor_(rigor) {}

  const Graph& graph() const { return graph_; }
  NodeId node() const { return node_; }
  Type stated() const { return stated_; }
  /// The same instruction, were it to have that type.
  Site stating(Type type) const { return {graph_, node_, attributes_, type, rigor_}; }

  std::size_t operand_count() const { return graph_.operands(node_).size(); }
  Type type(std::size_t operand) const;
  std::vector<Type> types() const;
  /// The type of an operand that must be an array.
  Type array(std::size_t operand) const;
  /// As above, and it must have an element type of these kinds.
  Type array(std::size_t operand, Elements kinds) const;
  /// The stated type, which must be an array.
  Type stated_array() const;

  /// Null if it is absent.
  const Datum* find(std::string_view name) const;
  const Datum& attribute(std::string_view name) const;
  bool flag(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  /// Empty if it is absent.
  Ints integers(std::string_view name) const;
  /// In lower case, since XLA takes most enumerators in either; empty if it is absent.
  std::string enumerator(std::string_view name) const;
  /// The distinct dimensions, all below `rank`, that the attribute lists.
  Ints axes(std::string_view name, std::size_t rank) const;
  /// The only element of `dimensions`.
  std::size_t axis(std::size_t rank) const;

  /// What the computation returns. It must take these arguments.
  Type call(const Datum& computation, std::span<const Type> arguments) const;
  /// As above, and it must return `result`.
  void call(const Datum& computation, std::span<const Type> arguments, Type result) const;
  /// The computation in that attribute must fold two sets of these scalars into one.
  void require_reducer(std::string_view name, std::span<const Type> scalars) const;

  /// An array whose layout the operands do not settle. It has the default one, or that of the
  /// instruction in whose place this one is built if their shapes are the same.
  Type make(DType dtype, std::span<const Dim> dims) const;
  /// The instruction of the file in whose place this one is built, if any.
  NodeId origin() const;

  /// The message goes on from the op's name. Types in it are spelt as HLO spells them.
  template <class... Arguments>
  void require(bool condition, std::string_view message, const Arguments&... arguments) const {
    if (!condition) refuse(fmt::format(fmt::runtime(message), shown(arguments)...));
  }
  /// As `require`, for what only the verifier asks. Inference must not rely on it.
  template <class... Arguments>
  void verify(bool condition, std::string_view message, const Arguments&... arguments) const {
    if (rigor_ == Rigor::Verifier) require(condition, message, arguments...);
  }
  void require_type(std::size_t operand, Type wanted) const;
  /// Both must be arrays of the same dims. Gives those, each bounded if either is.
  Dims same_dims(Type a, Type b) const;
  /// Both must be the same, or else the result is the more precise.
  DType same_dtype(DType a, DType b) const;
  [[noreturn]] void refuse(std::string_view message) const;

 private:
  template <class Value>
  static const Value& shown(const Value& value) {
    return value;
  }
  static std::string shown(Type type);
  static std::string shown(DType dtype);
  static std::string shown(Dim dim) { return to_string(dim); }

  const Graph& graph_;
  NodeId node_;
  const Attributes& attributes_;
  Type stated_;
  Rigor rigor_;
};

/// Checks the operands and attributes, and gives the result's type. That is unknown if it depends
/// on a stated type and there is none.
using Infer = Type (*)(const Site&);

struct ShapeRule {
  /// Separated by spaces.
  std::string_view ops;
  Infer infer;
  /// For a test's graph, where `infer` finds the instruction invalid or lacks a type.
  Infer sketch = nullptr;
};

template <std::size_t kOperand>
Type like_operand(const Site& site) {
  return site.type(kOperand);
}
inline Type like_operands(const Site& site) { return one_or_tuple(site.types()); }

std::span<const ShapeRule> elementwise_rules();
std::span<const ShapeRule> reshaping_rules();
std::span<const ShapeRule> indexing_rules();
std::span<const ShapeRule> contraction_rules();
std::span<const ShapeRule> reduction_rules();
std::span<const ShapeRule> numeric_rules();
std::span<const ShapeRule> control_flow_rules();
std::span<const ShapeRule> collective_rules();
std::span<const ShapeRule> asynchronous_rules();

/// Null for an op that has none.
Infer find_rule(Symbol op);
/// The rule for an op such as `SliceStart`, a half of the asynchronous form of another; or null.
Infer find_wrapper_rule(Symbol op);

}  // namespace regraft::hlo
