#include "formats/onnx/write/veil.h"

#include <initializer_list>
#include <unordered_map>
#include <utility>

#include "engine/graph/graph_internals.h"
#include "formats/onnx/proto/attributes.h"
#include "ops/onnx/inference/inference.h"
#include "ops/onnx/op_name.h"

namespace regraft::onnx {
namespace {

Message attribute(std::string_view name, std::string_view kind) {
  Message message;
  message.add_string(AttributeField::Name, name);
  message.add_integer(AttributeField::Kind, AttributeKind::named(kind)->number);
  return message;
}

}  // namespace

std::vector<std::size_t> Veils::operands_to_hide(NodeId node) {
  static const Symbol refused_on_load("refused_on_load");
  static const Symbol compress("Compress");
  static const Symbol dropout("Dropout");
  static const Symbol range("Range");
  // Elsewhere the node is sure to run, and the fault is best reported at once. But these two do run
  // on vectors of one element, which inference rejects once it can see them.
  const bool takes_vectors = graph().op(node) == range || graph().op(node) == dropout;
  const bool may_be_harmless = graph().owner(graph().region(node)) ||
                               (takes_vectors && GraphInternals(graph()).is_rewired(node));
  if (!may_be_harmless || graph().op_info(compress) == nullptr) return {};
  cover(outermost_region(graph(), graph().region(node)));
  const Datum refused = graph().fact(node, refused_on_load);
  // Some checks look at one operand alone, so all those of an invalid node are hidden.
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < graph().operands(node).size(); ++i) {
    const ValueId operand = graph().operand(node, i);
    if (refused == Datum(i) || (invalid_.contains(node) && operand && of(operand).is_tensor())) {
      positions.push_back(i);
    }
  }
  return positions;
}

void Veils::cover(RegionId region) {
  if (!covered_.insert(region).second) return;
  types_.resize(graph().value_limit());
  walk(region, held_parameters(region));
}

std::optional<Inferred> Veils::infer(NodeId node) {
  Inferred inferred = infer_node(*this, node);
  if (inferred.is_invalid) invalid_.insert(node);
  // onnxruntime infers all of its own ops, and most of them keep their first operand's shape.
  const ValueId operand = graph().operand(node, 0);
  if (!inferred.is_invalid && operand && !inferred.types.empty() && !inferred.types[0].has_rank() &&
      OpName::of(graph().op(node)).domain == kContribDomain) {
    inferred.types[0] = of(operand);
  }
  return inferred;
}

// Selecting no element gives an empty vector, and expanding to an empty shape changes nothing.
// Inference cannot tell that vector's length, and so not the result's rank.
std::vector<std::string_view> add_veils(Message& into, std::uint32_t tag, const Typing& typing,
                                        NodeId node, std::span<const std::size_t> positions,
                                        Names& names, TensorWriter& tensors) {
  const auto add = [&](std::string_view op, std::initializer_list<std::string_view> inputs,
                       Message setting = {}) {
    const std::string_view output = names.fresh(op);
    Message proto;
    for (const std::string_view input : inputs) proto.add_string(NodeField::Input, input);
    proto.add_string(NodeField::Output, output);
    proto.add_string(NodeField::OpType, op);
    if (setting.size() != 0) proto.add_message(NodeField::Attribute, std::move(setting));
    into.add_message(tag, std::move(proto));
    return output;
  };
  Message no_element = attribute(kValueAttribute.str(), "tensor");
  no_element.add_message(AttributeField::Tensor,
                         tensors.encode(Tensor::from_ints(DType::Bool, {0}, {}), {}));
  Message to_i64 = attribute("to", "int");
  to_i64.add_integer(AttributeField::Int, encode_dtype(DType::I64));

  const std::string_view none = add(kConstantOp.str(), {}, std::move(no_element));
  // Compress takes no scalar.
  const ValueId first = typing.graph().operand(node, positions.front());
  std::string_view source = names.of(first);
  if (typing.of(first).dims().empty()) {
    Message all_axes = attribute("axis", "int");
    all_axes.add_integer(AttributeField::Int, 0);
    source = add("Flatten", {source}, std::move(all_axes));
  }
  const std::string_view empty = add("Cast", {add("Compress", {source, none})}, std::move(to_i64));
  std::unordered_map<ValueId, std::string_view> by_value;
  std::vector<std::string_view> veiled(positions.back() + 1);
  for (const std::size_t position : positions) {
    const ValueId value = typing.graph().operand(node, position);
    std::string_view& name = by_value[value];
    if (name.empty()) name = add("Expand", {names.of(value), empty});
    veiled[position] = name;
  }
  return veiled;
}

}  // namespace regraft::onnx
