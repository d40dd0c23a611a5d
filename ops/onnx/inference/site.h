// What the inference rules of single ops are written against.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/onnx/proto/types.h"
#include "ops/onnx/dims/extent.h"
#include "ops/onnx/inference/typing.h"
#include "regraft/error.h"

namespace regraft::onnx {

using Ints = std::vector<std::int64_t>;

/// The node's op does not take such operands or attributes.
class InvalidNode : public Error {
 public:
  InvalidNode() : Error("the node is invalid") {}
};

/// Throws `InvalidNode` unless the condition holds.
void require(bool condition);
/// As `require`, for two sizes that the op wants equal. Gives the more telling of them.
Extent require_equal(Extent a, Extent b);
/// Throws `Error` unless the condition holds: the node may be valid, but no more can be told.
void give_up_unless(bool condition);
/// An axis that may count from the back, as a position. It must be within the rank.
std::size_t to_position(std::int64_t axis, std::size_t rank);
Extents broadcast(const Extents& a, const Extents& b);
/// The shape that MatMul gives.
Extents matrix_product(const Extents& a, const Extents& b);

/// A node's operands and attributes. Asking for what is malformed, or for an attribute that a
/// function takes by reference, throws `Error`.
class NodeView {
 public:
  NodeView(const Typing& typing, NodeId node)
      : typing_(typing), graph_(typing.graph()), node_(node) {}

  const Typing& typing() const { return typing_; }
  const Graph& graph() const { return graph_; }
  NodeId node() const { return node_; }
  int opset() const;
  /// Whether an op table knows the op at the model's opset. Else its name tells nothing.
  bool is_standard() const;
  /// The function of the model that the node calls, if any.
  RegionId called_function() const;
  std::size_t operand_count() const { return graph_.operands(node_).size(); }
  std::size_t output_count() const { return graph_.outputs(node_).size(); }

  bool has(std::size_t operand) const { return static_cast<bool>(graph_.operand(node_, operand)); }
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

  /// Null if it is absent.
  const Datum* attribute(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  Ints integers(std::string_view name, Ints fallback = {}) const;
  std::string_view text(std::string_view name, std::string_view fallback) const;
  DType dtype(std::string_view name, DType fallback) const;
  /// The type of an output of the subgraph in that attribute.
  Type body_result(std::string_view name, std::size_t position) const;

 private:
  const Typing& typing_;
  const Graph& graph_;
  NodeId node_;
};

/// A node whose output types are being inferred. What a rule has set stands even if it then gives
/// up, so each sets element types before shapes.
class Site : public NodeView {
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

  std::vector<Type> take_types();

 private:
  std::vector<Type> types_;
  /// Kept apart from `types_` so that a type is interned once, when its shape is known.
  boost::container::small_vector<DType, 2> dtypes_;
};

/// How to infer the outputs of some ops.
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
