#include "formats/onnx/proto/attributes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "formats/onnx/proto/tensors.h"
#include "ops/onnx/element_types.h"
#include "regraft/error.h"
#include "regraft/tensor_math.h"

namespace regraft::onnx {
namespace {

using Tag = AttributeField;
using Kind = Datum::Kind;

constexpr std::array kKinds = std::to_array<AttributeKind>({
    {"float", 1, Tag::Float, Tag::Float},
    {"int", 2, Tag::Int, Tag::Int},
    {"string", 3, Tag::String, Tag::String},
    {"tensor", 4, Tag::Tensor, Tag::Tensor},
    {"graph", 5, Tag::Graph, Tag::Graph},
    {"floats", 6, Tag::Floats, Tag::Float},
    {"ints", 7, Tag::Ints, Tag::Int},
    {"strings", 8, Tag::Strings, Tag::String},
    {"tensors", 9, Tag::Tensors, Tag::Tensor},
    {"graphs", 10, Tag::Graphs, Tag::Graph},
    {"sparse_tensor", 11, Tag::SparseTensor, Tag::SparseTensor},
    {"sparse_tensors", 12, Tag::SparseTensors, Tag::SparseTensor},
    {"type_proto", 13, Tag::Type, Tag::Type},
    {"type_protos", 14, Tag::Types, Tag::Type},
});

/// In op tables, an int that numbers an element type.
const Symbol kDTypeKind("dtype");
/// An int that is true unless it is 0.
const Symbol kFlagKind("int_flag");
/// An int that should be 0 or 1. Runtimes disagree on what any other means.
const Symbol kBitKind("int_bit");

/// Null if the op table names no kind that ONNX has.
const AttributeKind* table_kind(Symbol declared) {
  const bool is_int = declared == kDTypeKind || declared == kFlagKind || declared == kBitKind;
  return AttributeKind::named(is_int ? "int" : declared.str());
}

template <class Predicate>
const AttributeKind* find_kind(const Predicate& is_wanted) {
  const auto* const found = std::ranges::find_if(kKinds, is_wanted);
  return found == kKinds.end() ? nullptr : found;
}

/// Empty if the op table does not say. Beyond the table, an attribute is stored as it last was.
Symbol declared_kind(const Graph& graph, Symbol op, Symbol name) {
  const GraphInternals internals(graph);
  const OpInfo* const info = internals.dialect().is_beyond_table(op)
                                 ? internals.ops().find(op, Dialect::kNewestVersion)
                                 : graph.op_info(op);
  const AttributeInfo* const attribute = info != nullptr ? info->find_attribute(name) : nullptr;
  return attribute != nullptr ? attribute->kind : Symbol();
}

const AttributeKind* natural_kind(const Datum& value) {
  switch (value.kind()) {
    case Kind::Bool:
    case Kind::Int:
    case Kind::DType: return AttributeKind::held_in(Tag::Int);
    case Kind::Float: return AttributeKind::held_in(Tag::Float);
    case Kind::String: return AttributeKind::held_in(Tag::String);
    case Kind::Tensor: return AttributeKind::held_in(Tag::Tensor);
    case Kind::Region: return AttributeKind::held_in(Tag::Graph);
    case Kind::Type: return AttributeKind::held_in(Tag::Type);
    case Kind::List: break;
    default: return nullptr;
  }
  const List& elements = value.as_list();
  if (elements.empty()) return AttributeKind::held_in(Tag::Ints);
  if (std::ranges::count(elements, Kind::Float, &Datum::kind) != 0) {
    return AttributeKind::held_in(Tag::Floats);
  }
  const AttributeKind* const element = natural_kind(elements.front());
  return element != nullptr ? AttributeKind::list_of(*element) : nullptr;
}

const AttributeKind& stored_kind(Symbol declared, const Datum& value) {
  const AttributeKind* kind = table_kind(declared);
  if (kind == nullptr) kind = natural_kind(value);
  if (kind == nullptr) throw Error(fmt::format("ONNX cannot store {}", describe(value.kind())));
  return *kind;
}

/// What an int means as an attribute of that kind.
Datum interpret(Symbol declared, std::int64_t number) {
  if (declared == kFlagKind) return number != 0 ? 1 : 0;
  if (declared == kBitKind && number != 0 && number != 1) return Datum::unknown();
  const DType dtype = declared == kDTypeKind ? dtype_from_number(number) : DType::Unknown;
  return dtype == DType::Unknown ? Datum(number) : Datum(dtype);
}

Datum convert_element(const AttributeKind& kind, const Datum& value) {
  switch (kind.element_field) {
    case Tag::Float: return Datum::single(static_cast<float>(value.as_float()));
    case Tag::Int: return value.is(Kind::DType) ? encode_dtype(value.as_dtype()) : value.as_int();
    case Tag::String: return value.as_string();
    case Tag::Graph: return value.as_region();
    case Tag::Type: encode_type(value.as_type()); return value;
    case Tag::Tensor: encode_dtype(value.as_tensor().dtype()); return value;
    default: throw Error("a rule cannot make a sparse tensor");
  }
}

/// A constant stands for its tensor, and a vector of numbers for a list.
Datum without_constant(const Graph& graph, Datum value, Symbol declared) {
  if (value.is(Kind::Node)) value = graph.output(value.as_node());
  if (value.is(Kind::Value)) {
    if (const auto tensor = graph.constant(value.as_value())) value = *tensor;
  }
  if (!value.is(Kind::Tensor)) return value;
  const Tensor tensor = value.as_tensor();
  const AttributeKind* const kind = table_kind(declared);
  if (kind == nullptr || (kind->element_field != Tag::Int && kind->element_field != Tag::Float) ||
      !tensor.is_numeric() || tensor.shape().size() != (kind->is_list() ? 1 : 0)) {
    return value;
  }
  const Datum numbers = flat_elements(tensor);
  return kind->is_list() ? numbers : numbers.as_list().front();
}

/// Decodes the attributes of one node.
class AttributeReader {
 public:
  AttributeReader(const Graph& graph, const Model& model, NodeId node)
      : graph_(graph), model_(model), node_(node) {}

  Attribute decode(std::string_view attribute_proto) {
    Symbol name;
    const AttributeKind* kind = nullptr;
    bool is_reference = false;
    for (const Field& field : Fields(attribute_proto)) {
      if (field.tag() == Tag::Name) name = Symbol(field.bytes());
      if (field.tag() == Tag::Reference) is_reference = !field.bytes().empty();
      if (field.tag() == Tag::Kind) {
        kind = find_kind([&](const AttributeKind& k) { return k.number == field.integer(); });
      }
      // The oldest models do not state the type.
      if (kind == nullptr) kind = AttributeKind::held_in(field.tag());
    }
    Datum value = is_reference || kind == nullptr ? Datum::unknown()
                                                  : decode_value(attribute_proto, name, *kind);
    if (value.is(Kind::Int)) {
      value = interpret(declared_kind(graph_, graph_.op(node_), name), value.as_int());
    }
    const SpellingId spelling = GraphInternals(graph_).add_spelling(name, attribute_proto);
    return {name, std::move(value).spelled(spelling)};
  }

 private:
  Datum decode_value(std::string_view attribute_proto, Symbol name, const AttributeKind& kind) {
    List elements;
    for (const Field& field : Fields(attribute_proto)) {
      if (field.tag() == kind.field) append_elements(elements, kind, field);
    }
    for (const Call& call : graph_.calls(node_)) {
      if (call.attribute == name && graph_.owner(call.region)) elements.emplace_back(call.region);
    }
    if (kind.is_list()) return elements;
    if (!elements.empty()) return elements.back();
    // A writer that uses proto3 leaves out a zero or an empty string.
    switch (kind.field) {
      case Tag::Float: return Datum::single(0);
      case Tag::Int: return 0;
      case Tag::String: return "";
      default: return Datum::unknown();
    }
  }

  void append_elements(List& elements, const AttributeKind& kind, const Field& field) {
    const auto append_tensor = [&](const std::optional<Tensor>& tensor) {
      elements.push_back(tensor ? Datum(*tensor) : Datum::unknown());
    };
    switch (kind.element_field) {
      case Tag::Float: {
        const std::string_view bytes = field.fixed_elements(sizeof(float));
        for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
          float number = 0;
          std::memcpy(&number, bytes.data() + at, sizeof(float));
          elements.push_back(Datum::single(number));
        }
        break;
      }
      case Tag::Int:
        integers_.clear();
        field.append_integers(integers_);
        elements.insert(elements.end(), integers_.begin(), integers_.end());
        break;
      case Tag::String: elements.emplace_back(field.bytes()); break;
      case Tag::Type: elements.emplace_back(decode_type(field.bytes())); break;
      case Tag::Tensor: append_tensor(decode_tensor(field.bytes(), model_.external)); break;
      case Tag::SparseTensor:
        append_tensor(decode_sparse_tensor(field.bytes(), model_.external));
        break;
      default: break;
    }
  }

  const Graph& graph_;
  const Model& model_;
  NodeId node_;
  std::vector<std::int64_t> integers_;
};

/// `None` if the function has no default for that attribute.
Datum default_attribute(const Graph& graph, const Model& model, NodeId call, RegionId function,
                        std::string_view name) {
  for (const Field& field : Fields(model.body(graph, function).source)) {
    if (field.tag() != FunctionField::AttributeDefault) continue;
    if (find_bytes(field.bytes(), Tag::Name) != name) continue;
    Datum value = AttributeReader(graph, model, call).decode(field.bytes()).value;
    if (value.is_unknown()) throw Skip(fmt::format("the default of '{}' cannot be inlined", name));
    return value;
  }
  return {};
}

bool holds_graphs(const Datum& value) {
  const AttributeKind* const kind = natural_kind(value);
  return kind != nullptr && kind->element_field == Tag::Graph;
}

}  // namespace

const AttributeKind* AttributeKind::named(std::string_view name) {
  return find_kind([&](const AttributeKind& kind) { return kind.name == name; });
}

const AttributeKind* AttributeKind::held_in(std::uint32_t field) {
  return find_kind([&](const AttributeKind& kind) { return kind.field == field; });
}

const AttributeKind* AttributeKind::list_of(const AttributeKind& element) {
  return find_kind([&](const AttributeKind& kind) {
    return kind.is_list() && kind.element_field == element.field;
  });
}

Attributes decode_attributes(const Graph& graph, const Model& model, NodeId node) {
  AttributeReader reader(graph, model, node);
  Attributes attributes;
  for (const Field& field : Fields(GraphInternals(graph).source(node))) {
    if (field.tag() != NodeField::Attribute) continue;
    Attribute attribute = reader.decode(field.bytes());
    assign(attributes, attribute.name, std::move(attribute.value));
  }
  return attributes;
}

Attributes resolve_references(const Graph& graph, const Model& model, NodeId node, NodeId call) {
  const RegionId function = outermost_region(graph, graph.region(node));
  Attributes resolved;
  for (auto [name, value] : graph.attributes(node)) {
    const std::string_view reference =
        value.spelling()
            ? find_bytes(GraphInternals(graph).spelling(value.spelling()).bytes, Tag::Reference)
            : "";
    if (!reference.empty()) {
      if (graph.op(call).str() != graph.name(function)) {
        throw Skip(fmt::format("{} needs the attributes of a call", graph.name(function)));
      }
      const Datum* const given = find(graph.attributes(call), Symbol(reference));
      value =
          given != nullptr ? *given : default_attribute(graph, model, call, function, reference);
      if (value.is_none()) continue;
      value = convert_attribute(graph, graph.op(node), name, std::move(value));
    }
    resolved.push_back({name, std::move(value)});
  }
  return resolved;
}

Datum convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value) try {
  const Symbol declared = declared_kind(graph, op, name);
  if (value.spelling() && (declared.empty() || declared.str() == "sparse_tensor")) return value;
  if (value.is_unknown() || value.is_none()) return value;

  const Datum given = without_constant(graph, value, declared);
  const AttributeKind& kind = stored_kind(declared, given);
  Datum converted;
  if (kind.is_list()) {
    List elements = given.as_list();
    for (Datum& element : elements) element = convert_element(kind, element);
    converted = std::move(elements);
  } else {
    converted = convert_element(kind, given);
  }
  if (converted.is(Kind::Int)) converted = interpret(declared, converted.as_int());
  if (converted.is_unknown()) {
    if (value.spelling()) return std::move(converted).spelled(value.spelling());
    throw Skip(fmt::format("attribute '{}' of {} must be 0 or 1", name.str(), op.str()));
  }
  // Comparing tensors would read them.
  const bool is_same = value.is(Kind::Tensor) ? converted.is(Kind::Tensor) : converted == value;
  return is_same ? value : converted;
} catch (const Error& error) {
  throw Error(fmt::format("attribute '{}' of {}: {}", name.str(), op.str(), error.what()));
}

Message AttributeWriter::encode(Symbol op, const Attribute& attribute) {
  const Datum& value = attribute.value;
  const bool is_graph = holds_graphs(value);
  Message message;
  message.add_string(Tag::Name, attribute.name.str());
  if (value.spelling()) {
    for (const Field& field : Fields(GraphInternals(graph_).spelling(value.spelling()).bytes)) {
      const bool is_rewritten =
          field.tag() == Tag::Name ||
          (is_graph &&
           (field.tag() == Tag::Graph || field.tag() == Tag::Graphs || field.tag() == Tag::Kind));
      if (!is_rewritten) tensors_.copy_field(message, Holder::Attribute, field);
    }
    if (!is_graph) return message;
  }
  const AttributeKind& kind = stored_kind(declared_kind(graph_, op, attribute.name), value);
  if (kind.is_list()) {
    for (const Datum& element : value.as_list()) add_element(message, kind, element);
  } else {
    add_element(message, kind, value);
  }
  message.add_integer(Tag::Kind, kind.number);
  return message;
}

void AttributeWriter::add_element(Message& message, const AttributeKind& kind,
                                  const Datum& element) {
  switch (kind.element_field) {
    case Tag::Float: message.add_float(kind.field, static_cast<float>(element.as_float())); break;
    case Tag::Int: message.add_integer(kind.field, convert_element(kind, element).as_int()); break;
    case Tag::String: message.add_string(kind.field, element.as_string()); break;
    case Tag::Graph: message.add_message(kind.field, encode_graph_(element.as_region())); break;
    case Tag::Type: message.add_message(kind.field, encode_type(element.as_type())); break;
    default: message.add_message(kind.field, tensors_.encode(element.as_tensor(), {}));
  }
}

}  // namespace regraft::onnx
