#include "formats/tf/inference/inference.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "engine/graph/graph_internals.h"
#include "engine/support/scoped.h"
#include "formats/tf/inference/partial_types.h"
#include "formats/tf/proto/attributes.h"
#include "formats/tf/signature.h"
#include "regraft/error.h"
#include "regraft/op_info.h"
#include "regraft/tensor_elements.h"

namespace regraft::tf {
namespace {

constexpr std::size_t kHighestRank = 254;
/// Longer tensors are data, not shapes.
constexpr std::size_t kMostElements = 256;
/// Elements are worked out anew for each question, so these keep inference linear.
constexpr std::size_t kDeepestSearch = 32;
constexpr std::size_t kMostVisits = 256;

struct Names {
  Symbol const_op{"Const"};
  Symbol value{"value"};
  Symbol output_shapes{"_output_shapes"};
  // Facts of the op table. The first is also an attribute.
  Symbol shape{"shape"};
  Symbol shapes{"shapes"};
  Symbol elements{"elements"};
  Symbol result{"result"};
};

const Names& names() {
  static const Names all;
  return all;
}

bool states(const Graph& graph, NodeId node, Symbol fact) {
  const OpInfo* const op = graph.op_info(graph.op(node));
  return op != nullptr && op->find_fact(fact) != nullptr;
}

/// Whether a function's calls choose an attribute of the node on which a shape may depend.
bool is_generic(const Graph& graph, NodeId node) {
  if (graph.region(node) == graph.main_region()) return false;
  const OpInfo* const op = graph.op_info(graph.op(node));
  return std::ranges::any_of(graph.attributes(node), [&](const Attribute& attribute) {
    const SpellingId spelling = attribute.value.spelling();
    if (!attribute.value.is(Datum::Kind::String) || !spelling) return false;
    const AttributeInfo* const declared = op->find_attribute(attribute.name);
    return declared != nullptr && declared->kind.str() != "type" &&
           is_placeholder(GraphInternals(graph).spelling(spelling).bytes);
  });
}

/// `None` if the op states no such fact.
Datum evaluated(const Graph& graph, NodeId node, Symbol fact) {
  return states(graph, node, fact) && !is_generic(graph, node) ? graph.fact(node, fact) : Datum();
}

Type with_dims(const Datum& shape) {
  if (!shape.is(Datum::Kind::List) || shape.as_list().size() > kHighestRank) return {};
  boost::container::small_vector<Dim, 8> dims;
  for (const Datum& dim : shape.as_list()) dims.push_back(dim.as_dim());
  return Type::tensor(DType::Unknown, std::span<const Dim>(dims.data(), dims.size()));
}

/// Absent unless it is a short tensor of the element types that shapes have.
std::optional<std::size_t> shape_value_size(Type type) {
  if (!type.is_static() || (type.dtype() != DType::I32 && type.dtype() != DType::I64)) return {};
  std::size_t size = 1;
  for (const Dim dim : type.dims()) {
    size = std::min<std::size_t>(dim.size(), kMostElements + 1) * size;
    if (size > kMostElements) return {};
  }
  return size;
}

}  // namespace

bool reads_operand_types(const Graph& graph, NodeId node) {
  return states(graph, node, names().shape) || states(graph, node, names().shapes) ||
         states(graph, node, names().result) || !graph.calls(node).empty();
}

List Inference::stated_shapes(const Graph& graph, NodeId node) const {
  const Body& body = model_.body(graph, graph.region(node));
  if (graph.op(node).str().starts_with("Placeholder")) {
    // Before this version, a Placeholder's empty shape stood for an unknown one.
    constexpr std::uint64_t kScalarPlaceholders = 22;
    const Datum shape = graph.attribute(node, names().shape);
    const PartialShape sizes = as_shape(shape);
    if (sizes && (!sizes->empty() || body.producer >= kScalarPlaceholders)) return {shape};
  }
  if (body.resizes_variables) return {};
  const Datum hint = graph.attribute(node, names().output_shapes);
  return hint.is(Datum::Kind::List) ? hint.as_list() : List();
}

std::vector<Type> Inference::stated_types(const Graph& graph, NodeId node) const {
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

std::optional<Type> Inference::declared_type(const Graph& graph, ValueId value) const {
  // What is fed need not have the shape of what would have been computed.
  const NodeId node = graph.producer(value);
  if (graph.operands(node).empty() || !model_.fed.contains(node)) return std::nullopt;
  return stated_types(graph, node)[graph.position(value)];
}

DType Inference::dtype(const Graph& graph, ValueId value) const {
  const NodeId node = graph.producer(value);
  const OpInfo* const op = model_.signature(graph, graph.op(node));
  if (op == nullptr || graph.operands(node).empty() || states(graph, node, names().result)) {
    return DType::Unknown;
  }
  return output_dtype(*op, graph.position(value),
                      [&](Symbol name) { return graph.attribute(node, name); });
}

std::vector<Type> Inference::types(const Graph& graph, NodeId node) {
  if (model_.is_fed(graph, node)) return stated_types(graph, node);
  if (graph.op(node) == names().const_op) {
    const Datum value = graph.attribute(node, names().value);
    if (value.is(Datum::Kind::Tensor)) return {value.as_tensor().type()};
  }
  std::vector<Type> types = stated_types(graph, node);
  const std::vector<Type> derived = derived_types(graph, node);
  for (std::size_t i = 0; i < std::min(types.size(), derived.size()); ++i) {
    if (!derived[i].has_rank()) continue;
    types[i] = refined(Type::tensor(types[i].dtype(), derived[i].dims()), types[i]);
  }
  return types;
}

std::vector<Type> Inference::derived_types(const Graph& graph, NodeId node) try {
  const Scoped afresh(search_, Search());
  if (const Datum shape = evaluated(graph, node, names().shape); !shape.is_none()) {
    return {graph.outputs(node).size(), with_dims(shape)};
  }
  std::vector<Type> types;
  if (!graph.calls(node).empty()) types = calls_.of(graph, node);
  if (const Datum shapes = evaluated(graph, node, names().shapes); shapes.is(Datum::Kind::List)) {
    types.resize(std::max(types.size(), shapes.as_list().size()));
    for (std::size_t i = 0; i < shapes.as_list().size(); ++i) {
      const Type stated = with_dims(shapes.as_list()[i]);
      types[i] = types[i].has_rank() ? refined(types[i], stated) : stated;
    }
  }
  return types;
} catch (const Error&) {
  // A graph runs with a node that does not fit its operands, as long as nothing needs that node.
  return {};
}

Datum Inference::elements(const Graph& graph, ValueId value) {
  const Type type = graph.type(value);
  const std::optional<std::size_t> size = shape_value_size(type);
  if (!size) return {};
  if (const std::optional<Tensor> tensor = graph.constant(value)) {
    return Datum::list_of(tensor->ints());
  }
  List elements(*size, Datum::unknown());
  const Datum computed = computed_elements(graph, value);
  if (!computed.is(Datum::Kind::List) || computed.as_list().size() != *size) return elements;
  std::ranges::transform(computed.as_list(), elements.begin(), [&](const Datum& number) {
    const bool is_exact = number.is(Datum::Kind::Int) ? element::fits(type.dtype(), number.as_int())
                                                      : number.is(Datum::Kind::Dim);
    return is_exact ? number : Datum::unknown();
  });
  return elements;
}

Datum Inference::computed_elements(const Graph& graph, ValueId value) try {
  if (search_.depth == 0) search_.visits = 0;
  const NodeId node = graph.producer(value);
  if (search_.depth >= kDeepestSearch || ++search_.visits > kMostVisits) return {};
  if (graph.is_hidden(node) || graph.outputs(node).size() > kMostElements) return {};
  if (model_.is_fed(graph, node)) return {};
  const Scoped deeper(search_.depth, search_.depth + 1);
  Datum all = evaluated(graph, node, names().elements);
  if (!all.is(Datum::Kind::List)) return {};
  const std::vector<Port>& ports = graph.op_info(graph.op(node))->outputs;
  if (ports.size() == 1 && !ports[0].variadic) return all;
  const std::size_t position = graph.position(value);
  return position < all.as_list().size() ? all.as_list()[position] : Datum();
} catch (const Error&) {
  return {};
}

}  // namespace regraft::tf
