#include "formats/onnx/inference/site.h"

#include <algorithm>

#include "engine/dialect.h"
#include "engine/graph_internals.h"
#include "engine/op_table.h"
#include "formats/onnx/inference/shape_values.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// The element type that the signature gives an output, directly or through its type variable.
DType implied_dtype(const NodeView& node, const OpInfo& info, const Port& output) {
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

void require(bool condition) {
  if (!condition) throw Error("the node's types cannot be inferred");
}

std::size_t to_position(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  require(-count <= axis && axis < count);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Extents shape_of(const Graph& graph, ValueId value) {
  const std::span<const Dim> dims = graph.type(value).dims();
  Extents shape(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) shape[i] = Extent::of(dims[i], value, i);
  return shape;
}

Extents broadcast(const Extents& a, const Extents& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Extents result = a;
  const std::size_t offset = a.size() - b.size();
  for (std::size_t i = 0; i < b.size(); ++i) result[offset + i] = broadcast(a[offset + i], b[i]);
  return result;
}

Type common_type(Type a, Type b) {
  if (a == b) return a;
  if (a.is_tensor() && b.is_tensor()) {
    const DType dtype = a.dtype() == DType::Unknown ? b.dtype() : a.dtype();
    if (!a.has_rank() || !b.has_rank() || a.dims().size() != b.dims().size()) {
      return Type::unranked(dtype);
    }
    std::vector<Dim> dims(a.dims().size());
    std::ranges::transform(a.dims(), b.dims(), dims.begin(),
                           [](Dim x, Dim y) { return x == y ? x : Dim(); });
    return Type::tensor(dtype, dims);
  }
  if (a.container_name().empty() || a.container_name() != b.container_name() ||
      a.elements().size() != b.elements().size()) {
    return {};
  }
  std::vector<Type> elements(a.elements().size());
  std::ranges::transform(a.elements(), b.elements(), elements.begin(), common_type);
  return Type::container(a.container_name(), elements);
}

int NodeView::opset() const { return GraphInternals(graph_).dialect().version(graph_.op(node_)); }

Type NodeView::type(std::size_t operand) const {
  const ValueId value = graph_.operand(node_, operand);
  return value ? graph_.type(value) : Type();
}

std::size_t NodeView::rank(std::size_t operand) const {
  require(has_rank(operand));
  return type(operand).dims().size();
}

Extents NodeView::shape(std::size_t operand) const { return shape(operand, 0); }

Extents NodeView::shape(std::size_t operand, std::size_t min_rank) const {
  require(rank(operand) >= min_rank);
  return shape_of(graph_, graph_.operand(node_, operand));
}

const Datum* NodeView::attribute(std::string_view name) const {
  for (const Attribute& attribute : graph_.attributes(node_)) {
    if (attribute.name.str() == name) return &attribute.value;
  }
  return nullptr;
}

std::int64_t NodeView::integer(std::string_view name) const {
  require(attribute(name) != nullptr);
  return integer(name, 0);
}

std::int64_t NodeView::integer(std::string_view name, std::int64_t fallback) const {
  const Datum* const value = attribute(name);
  return value != nullptr ? value->as_int() : fallback;
}

Ints NodeView::integers(std::string_view name, Ints fallback) const {
  const Datum* const value = attribute(name);
  return value != nullptr ? value->as_ints() : std::move(fallback);
}

std::string_view NodeView::text(std::string_view name, std::string_view fallback) const {
  const Datum* const value = attribute(name);
  return value != nullptr ? value->as_string() : fallback;
}

DType NodeView::dtype(std::string_view name, DType fallback) const {
  const Datum* const value = attribute(name);
  if (value == nullptr || *value == Datum(0)) return fallback;
  return value->is(Datum::Kind::DType) ? value->as_dtype() : DType::Unknown;
}

Type NodeView::body_result(std::string_view name, std::size_t position) const {
  const Datum* const body = attribute(name);
  require(body != nullptr);
  return NodeView(graph_, graph_.result(body->as_region())).type(position);
}

Site::Site(const Graph& graph, NodeId node)
    : NodeView(graph, node), types_(output_count()), dtypes_(output_count(), DType::Unknown) {
  const OpInfo* const info = GraphInternals(graph).op_info(graph.op(node));
  if (info == nullptr || info->outputs.empty()) return;
  for (std::size_t i = 0; i < types_.size(); ++i) {
    const Port& port = info->outputs[std::min(i, info->outputs.size() - 1)];
    dtypes_[i] = implied_dtype(*this, *info, port);
  }
}

std::optional<Extents> Site::elements(std::size_t operand) const {
  if (!has(operand)) return std::nullopt;
  return evaluate_elements(graph(), graph().operand(node(), operand));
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

std::vector<Type> Site::take_types() {
  for (std::size_t i = 0; i < types_.size(); ++i) {
    if (types_[i].is_unknown() && dtypes_[i] != DType::Unknown)
      types_[i] = Type::unranked(dtypes_[i]);
  }
  return std::move(types_);
}

}  // namespace regraft::onnx
