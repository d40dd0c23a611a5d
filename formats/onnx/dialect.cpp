#include "formats/onnx/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "formats/onnx/proto/attributes.h"
#include "formats/onnx/proto/tensors.h"
#include "formats/onnx/write/claims.h"
#include "formats/protobuf/stretch.h"
#include "ops/onnx/dims/dim_names.h"
#include "ops/onnx/inference/inference.h"
#include "ops/onnx/output_count.h"

namespace regraft::onnx {
namespace {

using Kind = Datum::Kind;

/// The tensor that an attribute of a Constant node stands for.
std::optional<Tensor> constant_tensor(const Datum& value) {
  if (value.is(Kind::Tensor)) return value.as_tensor();
  const List elements = value.is(Kind::List) ? value.as_list() : List{value};
  const auto shape = value.is(Kind::List) ? Tensor::Shape{std::ssize(elements)} : Tensor::Shape{};
  if (elements.empty()) return std::nullopt;
  const auto converted = [&](auto accessor) {
    std::vector<std::decay_t<decltype((value.*accessor)())>> items(elements.size());
    std::ranges::transform(elements, items.begin(), accessor);
    return items;
  };
  switch (elements.front().kind()) {
    case Kind::Int: return Tensor::from_ints(DType::I64, shape, converted(&Datum::as_int));
    case Kind::Float: return Tensor::from_doubles(DType::F32, shape, converted(&Datum::as_float));
    case Kind::String: return Tensor::from_strings(shape, converted(&Datum::as_string));
    default: return std::nullopt;
  }
}

/// An empty list's element type shows only in the attribute's name.
std::optional<Tensor> empty_constant(Symbol attribute) {
  if (attribute.str() == "value_ints") return Tensor::from_ints(DType::I64, {0}, {});
  if (attribute.str() == "value_floats") return Tensor::from_doubles(DType::F32, {0}, {});
  if (attribute.str() == "value_strings") return Tensor::from_strings({0}, {});
  return std::nullopt;
}

Type stored_type(std::string_view tensor_proto) {
  const StoredTensor stored(tensor_proto);
  return Type::tensor(stored.dtype, stored.shape);
}

/// From the header of a dense initializer, which costs far less than making its tensor.
std::optional<Type> initializer_type(const Graph& graph, const Model& model, NodeId node) {
  if (!graph.is_hidden(node)) return std::nullopt;
  const Field source(GraphInternals(graph).source(node));
  if (source.tag() != GraphField::Initializer) return std::nullopt;
  model.input->pass_over(source.whole());
  // A model has few shapes, and writers put the fields that give the type first.
  const std::string_view tensor = source.bytes();
  const std::string_view header =
      protobuf::stretch_of(tensor, TensorField::Dims, TensorField::DataType);
  constexpr std::size_t kLongestHeader = 64;
  if (header.empty() || header.size() > kLongestHeader) return stored_type(tensor);
  RecentType& recent =
      model.recent_types[std::hash<std::string_view>()(header) % model.recent_types.size()];
  if (recent.header != header) recent = {std::string(header), stored_type(tensor)};
  return recent.type;
}

/// An input that is not fed has the shape of its default, whatever its dims are named.
Type input_type(const Graph& graph, const Model& model, ValueId value) {
  const Type stated = model.stated_type(value);
  const auto preset = initializer_type(graph, model, graph.producer(value));
  return preset ? common_type(stated, *preset) : stated;
}

bool has_several_uses(const Graph& graph, ValueId value) {
  const auto uses = graph.uses(value);
  return !uses.empty() && std::next(uses.begin()) != uses.end();
}

/// Leaves out those at the end that the file omits.
std::size_t present_output_count(const Graph& graph, NodeId node) {
  const std::string_view source = GraphInternals(graph).source(node);
  if (source.empty()) return graph.outputs(node).size();
  std::size_t position = 0;
  std::size_t count = 0;
  for (const Field& field : Fields(source)) {
    if (field.tag() != NodeField::Output) continue;
    const ValueId value = graph.output(node, position++);
    if (!field.bytes().empty() || !graph.uses(value).empty()) count = position;
  }
  return count;
}

/// Whether the region lies in a function, or in any subgraph but a branch.
bool may_run_again(const Graph& graph, RegionId region) {
  while (graph.owner(region) && graph.op(graph.owner(region)) == kIfOp) {
    region = graph.region(graph.owner(region));
  }
  return region != graph.main_region();
}

const Symbol kDropoutOp("Dropout");

bool is_training_dropout(const Graph& graph, NodeId node) {
  constexpr std::size_t kTrainingMode = 2;
  // Before opset 7, Dropout trains unless it is told not to.
  if (graph.attribute(node, Symbol("is_test")) == Datum(0)) return true;
  const ValueId mode = graph.operand(node, kTrainingMode);
  if (!mode) return false;
  const auto flag = graph.constant(mode);
  return !flag || flag->dtype() != DType::Bool || flag->size() != 1 || flag->int_at(0) != 0;
}

/// Op tables list only the tensor types that an op takes.
void check_identity(Type type, int opset) {
  constexpr int kFirstWithSequences = 14;
  constexpr int kFirstWithOptionals = 16;
  Type inner = type;
  const auto unwrap = [&](std::string_view container, int since) {
    if (inner.is_unknown() || inner.is_tensor() || inner.elements().empty()) return;
    if (opset >= since && inner.container_name().str() == container) inner = inner.elements()[0];
  };
  unwrap("optional", kFirstWithOptionals);
  unwrap("sequence", kFirstWithSequences);
  if (!inner.is_unknown() && !inner.is_tensor()) {
    throw Skip(fmt::format("Identity does not take {} in opset {}", to_string(type), opset));
  }
}

}  // namespace

const Model& OnnxDialect::model_of(const Graph& graph) {
  return dynamic_cast<const OnnxDialect&>(GraphInternals(graph).dialect()).model_;
}

Attributes OnnxDialect::decode_attributes(const Graph& graph, NodeId node) const try {
  const std::string_view source = GraphInternals(graph).source(node);
  model_.input->pass_over(source);
  if (!graph.is_hidden(node)) return onnx::decode_attributes(graph, model_, node);
  if (graph.is_result(node) || source.empty()) return {};
  const Field field(source);
  const bool is_dense = field.tag() == GraphField::Initializer;
  const auto tensor = is_dense ? decode_tensor(field.bytes(), model_.external)
                               : decode_sparse_tensor(field.bytes(), model_.external);
  const Datum value = tensor ? Datum(*tensor) : Datum::unknown();
  if (graph.op(node) == kInputOp) return {{Symbol("default"), value}};
  // Named as on a Constant node, which tells folding that the file holds less than the tensor.
  return {{is_dense ? kValueAttribute : Symbol("sparse_value"), value}};
} catch (const Error& error) {
  throw Error(
      fmt::format("{}: node '{}': {}", model_.input->name(), graph.label(node), error.what()));
}

std::optional<std::string_view> OnnxDialect::attribute_text(const Graph& graph, NodeId node) const {
  // A longer node mostly holds a tensor. Equal bytes in two nodes would still be two subgraphs.
  constexpr std::size_t kLongest = 1024;
  const GraphInternals internals(graph);
  const std::string_view source = internals.source(node);
  if (source.size() > kLongest || graph.is_hidden(node) || internals.may_have_calls(node)) {
    return std::nullopt;
  }
  model_.input->pass_over(source);
  return protobuf::stretch_of(source, NodeField::Attribute);
}

std::optional<Type> OnnxDialect::declared_type(const Graph& graph, ValueId value) const {
  // GCC returns `std::nullopt` through memory, and the stall is felt on a large graph.
  static constexpr std::optional<Type> kNone;
  const NodeId node = graph.producer(value);
  if (!graph.is_hidden(node) && graph.op(node) != kConstantOp) return kNone;
  return leaf_type(graph, value);
}

std::optional<Type> OnnxDialect::leaf_type(const Graph& graph, ValueId value) const {
  const NodeId node = graph.producer(value);
  if (graph.is_parameter(node)) {
    if (graph.region(node) != graph.main_region()) return std::nullopt;
    return input_type(graph, model_, value);
  }
  if (const auto type = initializer_type(graph, model_, node)) return type;
  if (const auto tensor = constant(graph, value)) return tensor->type();
  return std::nullopt;
}

std::vector<Type> OnnxDialect::infer_types(const Graph& graph, NodeId node) const {
  return onnx::infer_types(Typing(graph, model_), node);
}

std::optional<Tensor> OnnxDialect::constant(const Graph& graph, ValueId value) const {
  const NodeId node = graph.producer(value);
  if (graph.op(node) != (graph.is_hidden(node) ? kInitializerOp : kConstantOp)) return std::nullopt;
  const Attributes& attributes = graph.attributes(node);
  if (attributes.size() != 1) return std::nullopt;
  const auto& [name, held] = attributes.front();
  const bool is_empty = held.is(Kind::List) && held.as_list().empty();
  return is_empty ? empty_constant(name) : constant_tensor(held);
}

Datum OnnxDialect::shape_value(const Graph& graph, ValueId value) const {
  return onnx::shape_value(Typing(graph, model_), value);
}

int OnnxDialect::version(Symbol op) const {
  const std::string_view domain = OpName::of(op).domain;
  if (const auto found = model_.opsets.find(domain); found != model_.opsets.end()) {
    return found->second;
  }
  for (const RegionId function : model_.functions) {
    const Opsets& opsets = model_.bodies[function.index()].opsets;
    if (const auto found = opsets.find(domain); found != opsets.end()) return found->second;
  }
  return domain.empty() ? kDefaultOpset : kNewestVersion;
}

void OnnxDialect::raise_version(Graph& graph, int version) {
  if (model_.has_opaque_graphs) {
    throw Error(
        "the opset cannot change, since the model holds graphs that rules do not see, such as "
        "those for training");
  }
  model_.is_upgraded = true;
  model_.ir_version = std::max<std::int64_t>(model_.ir_version, ir_version_for(version));
  const auto raise = [&](Opsets& imports) {
    if (imports.contains("")) imports[""] = version;
  };
  raise(model_.opsets);
  for (Body& body : model_.bodies) raise(body.opsets);
  for (const RegionId region : graph.regions()) GraphEditor(graph).mark_changed(region);
}

bool OnnxDialect::is_beyond_table(Symbol op) const {
  return !model_.untabled_domains.empty() &&
         model_.untabled_domains.contains(OpName::of(op).domain);
}

std::optional<bool> OnnxDialect::has_side_effects(const Graph& graph, NodeId node) const {
  if (graph.op(node) == kDropoutOp && !is_beyond_table(kDropoutOp)) {
    return is_training_dropout(graph, node);
  }
  if (!GraphInternals(graph).may_have_calls(node)) return std::nullopt;
  const std::span<const Call> calls = graph.calls(node);
  // A call has the effects of its function's nodes, and none of its own.
  if (!calls.empty() && !graph.owner(calls.front().region)) return false;
  return std::nullopt;
}

Datum OnnxDialect::module_attribute(std::string_view key) const {
  if (key == "ir_version") return model_.ir_version;
  Datum found;
  for (const Field& field : Fields(model_.input->bytes())) {
    const bool is_named = (field.tag() == ModelField::ProducerName && key == "producer_name") ||
                          (field.tag() == ModelField::ProducerVersion && key == "producer_version");
    if (is_named) return field.bytes();
    if (field.tag() == ModelField::Metadata && MapEntry(field.bytes()).key == key) {
      found = MapEntry(field.bytes()).value;
    }
  }
  return found;
}

void OnnxDialect::complete(const Graph& graph, NodeId root, NodeSpec& spec) const {
  if (root && !model_.functions.empty()) check_function_opset(graph, root, spec.op);
  if (spec.op == kIdentityOp && spec.operands.size() == 1 && spec.operands[0]) {
    check_identity(graph.type(spec.operands[0]), version(kIdentityOp));
  }
  for (const Type type : spec.types) encode_type(type);
  if (root && !spec.types.empty() && may_run_again(graph, graph.region(root))) {
    // The copies that inlining makes keep these types, and need not agree in a dynamic dim.
    for (Type& type : spec.types) type = without_dims(type, is_named_after_value);
  }
  if (!spec.types.empty()) return;
  std::optional<std::size_t> of_like;
  if (root && graph.op(root) == spec.op && graph.calls(root).empty()) {
    of_like = present_output_count(graph, root);
  }
  spec.types.resize(output_count(graph, spec, of_like).value_or(0));
}

void OnnxDialect::check_function_opset(const Graph& graph, NodeId within, Symbol op) const {
  const RegionId function = outermost_region(graph, graph.region(within));
  const Opsets& opsets = model_.body(graph, function).opsets;
  const auto imported = opsets.find(OpName::of(op).domain);
  const GraphInternals internals(graph);
  if (imported != opsets.end() && !is_beyond_table(op) &&
      internals.ops().find(op, imported->second) != graph.op_info(op)) {
    throw Skip(fmt::format("function {} imports opset {}, where {} is not as in the model's",
                           graph.name(function), imported->second, op.str()));
  }
}

Datum OnnxDialect::convert_attribute(const Graph& graph, Symbol op, Symbol name,
                                     Datum value) const {
  return onnx::convert_attribute(graph, op, name, std::move(value));
}

Attributes OnnxDialect::inlined_attributes(const Graph& graph, NodeId original, NodeId root) const {
  const RegionId function = outermost_region(graph, graph.region(original));
  if (!root || function == outermost_region(graph, graph.region(root)) ||
      !GraphInternals(graph).origin(function)) {
    return graph.attributes(original);
  }
  for (const NodeId within : {original, root}) {
    check_function_opset(graph, within, graph.op(original));
  }
  return resolve_references(graph, model_, original, root);
}

std::string OnnxDialect::function_name(std::string_view stem, std::size_t number) const {
  std::string name(stem.empty() ? "graph" : OpName::of(Symbol(stem)).type);
  std::ranges::replace(name, ':', '_');
  return fmt::format("local::{}_{}", name, number);
}

std::vector<RegionId> OnnxDialect::exported_functions(const Graph& graph) const {
  std::vector<RegionId> functions = model_.functions;
  if (model_.has_opaque_graphs) return functions;
  // A node whose op the tables know is no call, though a runtime may need the function for it.
  std::erase_if(functions, [&](RegionId function) {
    const Symbol op(graph.name(function));
    return graph.op_info(op) == nullptr && !OpName::of(op).domain.empty();
  });
  return functions;
}

void OnnxDialect::verify(const Graph& graph, NodeId node) const {
  constexpr int kFirstWithFunctions = 8;
  const GraphInternals internals(graph);
  const RegionId function = outermost_region(graph, graph.region(node));
  if (internals.origin(function)) return;
  if (model_.ir_version < kFirstWithFunctions) {
    throw Skip(fmt::format("a model of IR version {} can have no functions", model_.ir_version));
  }
  for (const auto& [name, value] : graph.attributes(node)) {
    if (value.spelling() &&
        !find_bytes(internals.spelling(value.spelling()).bytes, AttributeField::Reference)
             .empty()) {
      throw Skip(fmt::format("the attribute '{}' of {} is its function's, and a new one has none",
                             name.str(), graph.label(node)));
    }
  }
}

SpecialNode OnnxDialect::constant_node(const Graph& graph, RegionId region,
                                       const Tensor& tensor) const {
  encode_dtype(tensor.dtype());
  const bool is_initializer = model_.takes_initializers(graph, region);
  return {.spec = {.op = is_initializer ? kInitializerOp : kConstantOp,
                   .attributes = {{kValueAttribute, tensor}},
                   .types = {tensor.type()}},
          .hidden = is_initializer};
}

SpecialNode OnnxDialect::parameter_node(std::string_view name, Type type,
                                        std::size_t /*index*/) const {
  encode_type(type);
  return {.spec = {.op = kInputOp, .types = {type}, .name = std::string(name)}, .hidden = true};
}

bool OnnxDialect::can_be_output(const Graph& graph, UseId result, ValueId value) const {
  const NodeId outputs = graph.user(result);
  if (outputs == graph.result(graph.main_region())) {
    const Body& body = model_.body(graph, graph.main_region());
    const std::vector<ValueId>& in_file = body.results;
    const std::size_t position = graph.position(result);
    if (position < in_file.size() && graph.is_parameter(graph.producer(in_file[position]))) {
      throw Skip(fmt::format("output '{}' cannot be replaced, since it is also an input",
                             graph.name(in_file[position])));
    }
    // A runtime would apply what the output states to the value's uses, of which one is going.
    if (has_several_uses(graph, value) &&
        states_too_much(model_, body, position, graph.type(value))) {
      return false;
    }
  }
  const NodeId producer = graph.producer(value);
  if (graph.region(producer) != graph.region(outputs) || graph.is_parameter(producer)) return false;
  return std::ranges::none_of(
      graph.uses(value), [&](UseId use) { return use != result && graph.user(use) == outputs; });
}

}  // namespace regraft::onnx
