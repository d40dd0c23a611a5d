#include "formats/tf/dialect.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph_internals.h"
#include "formats/tf/attributes.h"
#include "formats/tf/signature.h"

namespace regraft::tf {
namespace {

struct Symbols {
  Symbol const_op{"Const"};
  Symbol merge{"Merge"};
  Symbol ref_merge{"RefMerge"};
  Symbol next{"NextIteration"};
  Symbol ref_next{"RefNextIteration"};
  Symbol placeholder{"Placeholder"};
  Symbol dtype{"dtype"};
  Symbol value{"value"};
  Symbol shape{"shape"};
  Symbol output_shapes{"_output_shapes"};
};

const Symbols& symbols() {
  static const Symbols all;
  return all;
}

}  // namespace

Type tensor_type(DType dtype, const Datum& shape) {
  if (const PartialShape sizes = as_shape(shape)) {
    return Type::tensor(dtype, std::vector<Dim>(sizes->begin(), sizes->end()));
  }
  return dtype == DType::Unknown ? Type() : Type::unranked(dtype);
}

Attributes TfDialect::decode_attributes(const Graph& graph, NodeId node) const {
  try {
    return tf::decode_attributes(graph, GraphInternals(graph).source(node), node_def::kAttr);
  } catch (const Error& error) {
    throw Error(fmt::format("in the attributes of node '{}': {}", graph.label(node), error.what()));
  }
}

List TfDialect::stated_shapes(const Graph& graph, NodeId node) const {
  const std::string_view op = graph.op(node).str();
  if (op.starts_with("Placeholder") || op == "VariableV2") {
    // Before this version, a Placeholder's empty shape stood for an unknown one.
    constexpr std::uint64_t kScalarPlaceholders = 22;
    const Datum shape = graph.attribute(node, symbols().shape);
    const PartialShape sizes = as_shape(shape);
    const Body& body = model_.bodies[GraphInternals(graph).origin(graph.region(node)).index()];
    if (sizes && (!sizes->empty() || body.producer >= kScalarPlaceholders)) return {shape};
  }
  const Datum hint = graph.attribute(node, symbols().output_shapes);
  return hint.is(Datum::Kind::List) ? hint.as_list() : List();
}

std::optional<Type> TfDialect::declared_type(const Graph& graph, ValueId value) const {
  // A stated shape goes before one that the op table would hand on from an operand.
  const NodeId node = graph.producer(value);
  if (graph.outputs(node).size() != 1 || GraphInternals(graph).is_edited(node) ||
      graph.attribute(node, symbols().output_shapes).is_none()) {
    return std::nullopt;
  }
  return infer_types(graph, node).front();
}

std::vector<Type> TfDialect::infer_types(const Graph& graph, NodeId node) const {
  if (graph.op(node) == symbols().const_op) {
    const Datum value = graph.attribute(node, symbols().value);
    if (value.is(Datum::Kind::Tensor)) return {value.as_tensor().type()};
  }
  std::vector<DType> dtypes;
  if (const OpInfo* const op = model_.signature(graph, graph.op(node))) {
    dtypes = output_dtypes(*op, [&](Symbol name) { return graph.attribute(node, name); });
  }
  dtypes.resize(graph.outputs(node).size());
  List shapes = stated_shapes(graph, node);
  shapes.resize(dtypes.size());
  std::vector<Type> types(dtypes.size());
  std::ranges::transform(dtypes, shapes, types.begin(), tensor_type);
  return types;
}

std::optional<Tensor> TfDialect::constant(const Graph& graph, ValueId value) const {
  const NodeId node = graph.producer(value);
  if (graph.op(node) != symbols().const_op || model_.fed.contains(node)) return std::nullopt;
  const Datum tensor = graph.attribute(node, symbols().value);
  if (!tensor.is(Datum::Kind::Tensor)) return std::nullopt;
  return tensor.as_tensor();
}

std::optional<bool> TfDialect::has_side_effects(const Graph& graph, NodeId node) const {
  if (model_.fed.contains(node)) return true;
  const auto function = model_.functions.find(graph.op(node));
  if (function == model_.functions.end()) return std::nullopt;
  return !function->second.pure;
}

bool TfDialect::is_back_edge(Symbol from_op, Symbol to_op) const {
  const Symbols& is = symbols();
  return (from_op == is.next || from_op == is.ref_next) &&
         (to_op == is.merge || to_op == is.ref_merge);
}

void TfDialect::complete(const Graph& graph, NodeId /*root*/, NodeSpec& spec) const {
  // A copy of this hint describes another node, and TensorFlow refuses one that is wrong.
  std::erase_if(spec.attributes, [](const Attribute& attribute) {
    return attribute.name == symbols().output_shapes && attribute.value.spelling();
  });
  // A receiver is as live as its sender, and the root may well be on the sender's device.
  if (spec.op.str() == "_Recv" || spec.op.str() == "_HostRecv") spec.anchored = false;
  if (const Datum* const value = find(spec.attributes, symbols().value);
      spec.op == symbols().const_op && spec.types.empty() && value != nullptr) {
    const Datum tensor = convert_attribute(graph, spec.op, symbols().value, *value);
    if (tensor.is(Datum::Kind::Tensor)) spec.types = {tensor.as_tensor().type()};
  }
  if (const OpInfo* const op = model_.signature(graph, spec.op)) {
    derive_attributes(graph, *op, spec);
  } else if (spec.types.empty()) {
    spec.types.emplace_back();
  }
}

Datum TfDialect::convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value) const {
  if (value.is_none()) return value;
  try {
    return convert_value(graph, model_.attribute_kind(graph, op, name), value);
  } catch (const Error& error) {
    throw Error(fmt::format("attribute {} of {}: {}", name.str(), op.str(), error.what()));
  }
}

SpecialNode TfDialect::constant_node(const Graph& /*graph*/, RegionId /*region*/,
                                     const Tensor& tensor) const {
  return {{.op = symbols().const_op,
           .attributes = {{symbols().dtype, tensor.dtype()}, {symbols().value, tensor}},
           .types = {tensor.type()}}};
}

SpecialNode TfDialect::parameter_node(std::string_view name, Type type,
                                      std::size_t /*index*/) const {
  return {{.op = symbols().placeholder,
           .attributes = {{symbols().dtype, type.dtype()}, {symbols().shape, shape_datum(type)}},
           .types = {type},
           .name = std::string(name)}};
}

bool TfDialect::can_be_output(const Graph& graph, UseId result, ValueId value) const {
  const GraphInternals internals(graph);
  const Body& body = model_.bodies[internals.origin(graph.region(graph.user(result))).index()];
  const auto after =
      std::ranges::upper_bound(body.fetches, graph.position(result), {}, &Fetch::first_result);
  if (body.is_function || after == body.fetches.begin()) return true;
  // One Identity cannot stand for several outputs, so the writer sees to those.
  const NodeId named = std::prev(after)->node;
  if (graph.outputs(named).size() != 1 || graph.producer(value) == named) return true;
  const auto uses = graph.uses(value);
  return internals.is_new(graph.producer(value)) && graph.position(value) == 0 &&
         std::none_of(uses.begin(), uses.end(),
                      [&](UseId use) { return use != result && graph.is_result(graph.user(use)); });
}

}  // namespace regraft::tf
