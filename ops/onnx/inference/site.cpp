#include "ops/onnx/inference/site.h"

#include <algorithm>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "ops/onnx/dims/shape_values.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// The element type that the signature gives an output, directly or through its type variable.
DType implied_dtype(const TypedNode& node, const OpInfo& info, const Port& output) {
  if (output.dtype != DType::Unknown || output.type_variable.empty()) return output.dtype;
  for (std::size_t i = 0; i < node.operand_count() && !info.operands.empty(); ++i) {
    const Port& port = info.operands[std::min(i, info.operands.size() - 1)];
    if (port.type_variable != output.type_variable) continue;
    if (const DType dtype = node.type(i).dtype(); dtype != DType::Unknown) return dtype;
  }
  const auto constraint =
      std::ranges::find(info.constraints, output.type_variable, &TypeConstraint::variable);
  const bool is_fixed = constraint != info.constraints.end() && constraint->allowed.size() == 1;
  return is_fixed ? constraint->allowed.front() : DType::Unknown;
}

}  // namespace

Extent require_equal(Extent a, Extent b) {
  require(!a.is_number() || !b.is_number() || a.is(b));
  return unify(a, b);
}

void give_up_unless(bool condition) {
  if (!condition) throw Error("the node's types cannot be inferred");
}

Extents broadcast(const Extents& a, const Extents& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Extents result = a;
  const std::size_t offset = a.size() - b.size();
  for (std::size_t i = 0; i < b.size(); ++i) {
    Extent& size = result[offset + i];
    if (!size.is(1) && !b[i].is(1)) require_equal(size, b[i]);
    size = broadcast(size, b[i]);
  }
  return result;
}

Extents matrix_product(const Extents& a, const Extents& b) {
  require_equal(a.back(), b[b.size() > 1 ? b.size() - 2 : 0]);
  const auto batch = [](const Extents& shape) {
    return Extents(shape.begin(), shape.end() - std::min<std::ptrdiff_t>(2, std::ssize(shape)));
  };
  Extents shape = broadcast(batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

int TypedNode::opset() const {
  return GraphInternals(graph()).dialect().version(graph().op(node()));
}

bool TypedNode::is_standard() const {
  return graph().op_info(graph().op(node())) != nullptr && !called_function();
}

RegionId TypedNode::called_function() const {
  static const Symbol by_op("op");
  const std::span<const Call> calls = graph().calls(node());
  return !calls.empty() && calls.front().attribute == by_op ? calls.front().region : RegionId();
}

Type TypedNode::type(std::size_t operand) const {
  const ValueId value = graph().operand(node(), operand);
  return value ? typing_.of(value) : Type();
}

Type TypedNode::named_type(std::size_t operand) const {
  const Type known = type(operand);
  if (std::ranges::none_of(known.dims(), &Dim::is_unknown)) return known;
  std::vector<Dim> dims(known.dims().size());
  std::ranges::transform(shape(operand), dims.begin(), &Extent::dim);
  return Type::tensor(known.dtype(), dims);
}

std::size_t TypedNode::rank(std::size_t operand) const {
  give_up_unless(has_rank(operand));
  return type(operand).dims().size();
}

void TypedNode::require_rank(std::size_t operand, std::size_t wanted) const {
  require(!has_rank(operand) || rank(operand) == wanted);
}

Extents TypedNode::shape(std::size_t operand) const { return shape(operand, 0); }

Extents TypedNode::shape(std::size_t operand, std::size_t min_rank) const {
  require(rank(operand) >= min_rank);
  const ValueId value = graph().operand(node(), operand);
  const std::span<const Dim> dims = typing_.of(value).dims();
  Extents sizes(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) sizes[i] = Extent::of(dims[i], value, i);
  return sizes;
}

Type TypedNode::body_result(std::string_view name, std::size_t position) const {
  const Datum* const body = attribute(name);
  require(body != nullptr);
  return TypedNode(typing_, graph().result(body->as_region())).type(position);
}

Site::Site(const Typing& typing, NodeId node)
    : TypedNode(typing, node), types_(output_count()), dtypes_(output_count(), DType::Unknown) {
  const OpInfo* const info = graph().op_info(graph().op(node));
  if (info == nullptr || info->outputs.empty()) return;
  for (std::size_t i = 0; i < types_.size(); ++i) {
    const Port& port = info->outputs[std::min(i, info->outputs.size() - 1)];
    dtypes_[i] = implied_dtype(*this, *info, port);
  }
}

std::optional<Extents> Site::elements(std::size_t operand) const {
  if (!has(operand)) return std::nullopt;
  has_read_elements_ = true;
  return evaluate_elements(typing(), graph().operand(node(), operand));
}

Extent Site::scalar(std::size_t operand) const {
  const auto values = elements(operand);
  return values && values->size() == 1 ? values->front() : Extent();
}

std::optional<Extents> Site::list(std::string_view name, std::size_t operand) const {
  if (has(operand)) return elements(operand);
  const Ints values = integers(name);
  return Extents(values.begin(), values.end());
}

std::optional<Ints> Site::numbers(std::string_view name, std::size_t operand) const {
  return has(operand) ? to_numbers(elements(operand)) : integers(name);
}

std::optional<std::vector<double>> Site::reals(std::size_t operand) const {
  if (!has(operand)) return std::nullopt;
  has_read_elements_ = true;
  const auto tensor = graph().constant(graph().operand(node(), operand));
  if (!tensor || !tensor->is_numeric() || tensor->size() > kMaxElements) return std::nullopt;
  return tensor->doubles();
}

void Site::set_type(std::size_t output, Type type) {
  if (output >= types_.size()) return;
  types_[output] = type;
  dtypes_[output] = type.dtype();
}

void Site::set_dtype(std::size_t output, DType dtype) {
  if (output < dtypes_.size()) dtypes_[output] = dtype;
}

void Site::set_shape(std::size_t output, const Extents& shape) {
  if (output >= types_.size()) return;
  boost::container::small_vector<Dim, Extents::static_capacity> dims(shape.size());
  std::ranges::transform(shape, dims.begin(), &Extent::dim);
  types_[output] = Type::tensor(dtypes_[output], std::span<const Dim>(dims.data(), dims.size()));
}

void Site::copy_shape(std::size_t output, std::size_t operand) {
  const Type source = type(operand);
  if (output >= types_.size() || !source.has_rank()) return;
  if (source.dtype() == dtypes_[output] && std::ranges::none_of(source.dims(), &Dim::is_unknown)) {
    types_[output] = source;
  } else {
    set_shape(output, shape(operand));
  }
}

OutputTypes Site::take_types() {
  for (std::size_t i = 0; i < types_.size(); ++i) {
    if (types_[i].is_unknown() && dtypes_[i] != DType::Unknown)
      types_[i] = Type::unranked(dtypes_[i]);
  }
  return std::move(types_);
}

}  // namespace regraft::onnx
