// What the inference rules of single ops are written against.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/onnx/dims/extent.h"
#include "ops/onnx/dims/partial_types.h"
#include "ops/onnx/inference/typing.h"
#include "ops/onnx/node_view.h"

namespace regraft::onnx {

/// As `require`, for two sizes that the op wants equal. Gives the more telling of them.
Extent require_equal(Extent a, Extent b);
/// Throws `Error` unless the condition holds: the node may be valid, but no more can be told.
void give_up_unless(bool condition);
Extents broadcast(const Extents& a, const Extents& b);
/// The shape that MatMul gives.
Extents matrix_product(const Extents& a, const Extents& b);

/// A node with the types of its operands.
class TypedNode : public NodeView {
 public:
  TypedNode(const Typing& typing, NodeId node) : NodeView(typing.graph(), node), typing_(typing) {}

  const Typing& typing() const { return typing_; }
  int opset() const;
  /// Whether an op table knows the op at the model's opset. Else its name tells nothing.
  bool is_standard() const;
  /// The function of the model that the node calls, if any.
  RegionId called_function() const;

  /// Unknown for an omitted operand.
  Type type(std::size_t operand) const;
  /// As `type`, with a name for each dynamic dim of a tensor.
  Type named_type(std::size_t operand) const;
  bool has_rank(std::size_t operand) const { return type(operand).has_rank(); }
  std::size_t rank(std::size_t operand) const;
  /// As `require`, unless the operand is omitted or its rank is unknown.
  void require_rank(std::size_t operand, std::size_t wanted) const;
  Extents shape(std::size_t operand) const;
  /// As above, for an operand whose rank must be at least `min_rank`.
  Extents shape(std::size_t operand, std::size_t min_rank) const;

  /// The type of an output of the subgraph in that attribute.
  Type body_result(std::string_view name, std::size_t position) const;

 private:
  const Typing& typing_;
};

/// A node whose output types are being inferred. What a rule has set stands even if it then gives
/// up, so each sets element types before shapes.
class Site : public TypedNode {
 public:
  /// The outputs start with the element types that the op's signature implies.
  Site(const Typing& typing, NodeId node);

  /// The elements of an integer operand; absent unless at least their number is known.
  std::optional<Extents> elements(std::size_t operand) const;
  /// The only element of an operand.
  Extent scalar(std::size_t operand) const;
  /// A list that is an attribute in old opsets and an operand in new ones. Empty if it is neither.
  std::optional<Extents> list(std::string_view name, std::size_t operand) const;
  /// As `list`, if every element is a number.
  std::optional<Ints> numbers(std::string_view name, std::size_t operand) const;
  /// The elements of a short constant operand of any numeric type.
  std::optional<std::vector<double>> reals(std::size_t operand) const;

  // Each of these ignores an output that the node does not have.
  void set_type(std::size_t output, Type type);
  void set_dtype(std::size_t output, DType dtype);
  void set_shape(std::size_t output, const Extents& shape);
  void set_rank(std::size_t output, std::size_t rank) { set_shape(output, Extents(rank)); }
  /// Gives the output the operand's shape, if that is known.
  void copy_shape(std::size_t output, std::size_t operand);

  OutputTypes take_types();
  /// Whether the types may depend on the operands' elements, and not only on their types.
  bool has_read_elements() const { return has_read_elements_; }

 private:
  OutputTypes types_;
  /// Kept apart from `types_` so that a type is interned once, when its shape is known.
  boost::container::small_vector<DType, 4> dtypes_;
  mutable bool has_read_elements_ = false;
};

/// How to infer the outputs of some ops. `TypeMemo` relies on rules reading attributes, and their
/// operands' elements, only through the site.
struct InferenceRule {
  /// Separated by spaces.
  std::string_view ops;
  void (*infer)(Site&);
  /// The rule is called only if the ranks of this many leading operands are known.
  std::size_t ranked_operands = 0;
};

// One table for each file of rules.
std::span<const InferenceRule> elementwise_rules();
std::span<const InferenceRule> generator_rules();
std::span<const InferenceRule> reshaping_rules();
std::span<const InferenceRule> indexing_rules();
std::span<const InferenceRule> reduction_rules();
std::span<const InferenceRule> spatial_rules();
std::span<const InferenceRule> layer_rules();
std::span<const InferenceRule> container_rules();
std::span<const InferenceRule> control_flow_rules();
/// For the domain com.microsoft, and for what onnxruntime adds to the default one.
std::span<const InferenceRule> contrib_rules();
std::span<const InferenceRule> domainless_contrib_rules();

/// Applies the rule of a standard op to a node that takes its operands and attributes alike.
void infer_as(std::string_view op, Site& site);
/// The rule of Concat, for every `step`th operand from `first`.
void concatenate(Site& site, std::size_t first, std::size_t step);
void infer_call(Site& site, RegionId function);

}  // namespace regraft::onnx
