#include "formats/tf/proto/attributes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <protozero/pbf_writer.hpp>

#include "engine/graph/graph_internals.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::tf {
namespace {

// The members of an AttrValue. Those of its list have the same numbers, but for the functions.
// clang-format off
enum Member : Tag {
  kNoMember, kList, kString, kInt, kFloat, kBool, kType, kShape, kTensor, kPlaceholder, kFunc,
};
constexpr Tag kFuncInList = 9;
namespace name_attr_list { enum : Tag { kName = 1, kAttr = 2 }; }
// clang-format on

struct Kind {
  Member element = kNoMember;
  bool is_list = false;
};

Kind parse_kind(Symbol kind) {
  constexpr std::array kNames = std::to_array<std::string_view>(
      {"", "", "string", "int", "float", "bool", "type", "shape", "tensor", "", "func"});
  std::string_view name = kind.str();
  const bool is_list = name.ends_with('s');
  if (is_list) name.remove_suffix(1);
  const auto* const found = std::ranges::find(kNames, name);
  if (found == kNames.end()) return {};
  return {static_cast<Member>(found - kNames.begin()), is_list};
}

Member member_in_list(Tag number) {
  if (number == kFuncInList) return kFunc;
  return number >= kString && number <= kTensor ? static_cast<Member>(number) : kNoMember;
}

Wire wire_of(Tag member) {
  if (member == kFloat) return Wire::Fixed32;
  return member == kInt || member == kBool || member == kType ? Wire::Varint : Wire::Delimited;
}

/// The member that is set, which is the last; its tag is 0 if there is none.
Field member_of(std::string_view attr_value) {
  Field member;
  for (const Field& field : Fields(attr_value)) {
    if (field.tag() <= kFunc && field.wire() == wire_of(field.tag())) member = field;
  }
  return member;
}

Datum decode_shape_datum(std::string_view message) {
  const PartialShape shape = decode_shape(message);
  return shape ? Datum::list_of(*shape) : Datum(kUnknownShape);
}

Datum varint_datum(Tag member, std::int64_t value) {
  if (member == kInt) return value;
  return member == kBool ? Datum(value != 0) : Datum(decode_dtype(value));
}

Datum float_datum(std::string_view bytes) {
  float value = 0;
  std::memcpy(&value, bytes.data(), sizeof value);
  return Datum::single(value);
}

class Decoder {
 public:
  explicit Decoder(const Graph& graph, std::size_t depth = 0) : graph_(graph), depth_(depth) {
    if (depth > limits::kNesting) {
      throw Error(fmt::format("attributes nest more than {} deep", limits::kNesting));
    }
  }

  Attributes map(std::string_view message, Tag number) const {
    Attributes attributes;
    for (const Field& field : Fields(message)) {
      if (!field.is(number)) continue;
      const MapEntry entry(field.bytes());
      const Symbol name(entry.key);
      const SpellingId spelling = GraphInternals(graph_).add_spelling(name, entry.value);
      assign(attributes, name, value(entry.value).spelled(spelling));
    }
    return attributes;
  }

  Datum value(std::string_view attr_value) const {
    const Field member = member_of(attr_value);
    // TensorFlow reads an empty value as an empty list.
    if (member.tag() <= kList) return list(member.bytes());
    return element(member.tag(), member);
  }

 private:
  Datum element(Tag member, const Field& field) const {
    switch (member) {
      case kString: return field.bytes();
      case kPlaceholder: return fmt::format("${}", field.bytes());
      case kFloat: return Datum::single(field.real());
      case kShape: return decode_shape_datum(field.bytes());
      case kTensor: {
        const std::optional<Tensor> tensor = decode_tensor(field.bytes());
        return tensor ? Datum(*tensor) : Datum(field.bytes());
      }
      case kFunc:
        return FunctionRef{std::string(find_bytes(field.bytes(), name_attr_list::kName)),
                           Decoder(graph_, depth_ + 1).map(field.bytes(), name_attr_list::kAttr)};
      default: return varint_datum(member, field.integer());
    }
  }

  List list(std::string_view message) const {
    List elements;
    for (const Field& field : Fields(message)) {
      const Member member = member_in_list(field.tag());
      if (member == kInt || member == kBool || member == kType) {
        std::vector<std::int64_t> integers;
        field.append_integers(integers);
        for (const std::int64_t value : integers) elements.push_back(varint_datum(member, value));
      } else if (member == kFloat) {
        const std::string_view floats = field.fixed_elements(sizeof(float));
        for (std::size_t i = 0; i < floats.size(); i += sizeof(float)) {
          elements.push_back(float_datum(floats.substr(i)));
        }
      } else if (member != kNoMember) {
        elements.push_back(element(member, field));
      }
    }
    return elements;
  }

  const Graph& graph_;
  std::size_t depth_;
};

Member natural_member(const Datum& value) {
  switch (value.kind()) {
    case Datum::Kind::String: return kString;
    case Datum::Kind::Int: return kInt;
    case Datum::Kind::Float: return kFloat;
    case Datum::Kind::Bool: return kBool;
    case Datum::Kind::DType: return kType;
    case Datum::Kind::List:
    case Datum::Kind::Type: return kShape;
    case Datum::Kind::Tensor:
    case Datum::Kind::Value:
    case Datum::Kind::Node: return kTensor;
    case Datum::Kind::Region:
    case Datum::Kind::Function: return kFunc;
    default: throw Error(fmt::format("an attribute cannot hold {}", describe(value.kind())));
  }
}

/// The declared kind, else the one that the value suggests.
Kind kind_for(Symbol declared, const Datum& value) {
  if (const Kind kind = parse_kind(declared); kind.element != kNoMember) return kind;
  if (!value.is(Datum::Kind::List)) return {natural_member(value), false};
  Kind kind{kInt, true};
  for (const Datum& element : value.as_list()) {
    const Member member = natural_member(element);
    if (kind.element == kInt || member == kShape) kind.element = member;
  }
  return kind;
}

/// Whether bytes that were read for one attribute can be written for one of this kind.
bool fits(std::string_view attr_value, Kind kind) {
  const Field member = member_of(attr_value);
  if (kind.element == kNoMember || member.tag() == kPlaceholder) return true;
  if (!kind.is_list) return member.tag() == kind.element;
  if (member.tag() > kList) return false;
  return member.bytes().empty() || member_in_list(Field(member.bytes()).tag()) == kind.element;
}

std::int64_t stored_size(Dim dim) { return dim.is_static() ? dim.size() : -1; }

Datum convert_shape(const Datum& value) {
  if (value.is(Datum::Kind::String) && value.as_string() == kUnknownShape) return kUnknownShape;
  if (value.is(Datum::Kind::Type)) return shape_datum(value.as_type());
  List sizes = value.as_list();
  for (Datum& size : sizes) {
    size = stored_size(size.is(Datum::Kind::Int) ? Dim(size.as_int()) : size.as_dim());
  }
  return sizes;
}

Tensor convert_tensor(const Graph& graph, const Datum& value) {
  if (!value.is(Datum::Kind::Value) && !value.is(Datum::Kind::Node)) return value.as_tensor();
  const ValueId id = value.is(Datum::Kind::Node) ? graph.output(value.as_node()) : value.as_value();
  if (const auto tensor = id ? graph.constant(id) : std::nullopt) return *tensor;
  throw Error("expected a tensor, found a value that is not constant");
}

Datum convert_element(const Graph& graph, Member member, const Datum& value) {
  switch (member) {
    case kString: return value.as_string();
    case kInt: return value.as_int();
    case kFloat: return Datum::single(static_cast<float>(round_to(DType::F32, value.as_float())));
    case kBool: return value.as_bool();
    case kType: return decode_dtype(encode_dtype(value.as_dtype()));
    case kShape: return convert_shape(value);
    case kTensor: return convert_tensor(graph, value);
    default: break;
  }
  if (value.is(Datum::Kind::String)) return FunctionRef{value.as_string(), {}};
  if (value.is(Datum::Kind::Region))
    return FunctionRef{std::string(graph.name(value.as_region())), {}};
  FunctionRef function = value.as_function();
  std::erase_if(function.attributes, [](const Attribute& entry) { return entry.value.is_none(); });
  for (Attribute& entry : function.attributes) entry.value = convert_value(graph, {}, entry.value);
  return function;
}

std::string encode_function(const Graph& graph, const FunctionRef& function) {
  Attributes sorted = function.attributes;
  std::ranges::sort(sorted, {}, [](const Attribute& entry) { return entry.name.str(); });
  Message message;
  message.add_string(name_attr_list::kName, function.name);
  for (const Attribute& entry : sorted)
    add_attribute(graph, entry, {}, name_attr_list::kAttr, message);
  return message.str();
}

void encode_element(const Graph& graph, Member member, Tag number, const Datum& value,
                    std::string& message) {
  protozero::pbf_writer writer(message);
  switch (member) {
    case kString: return writer.add_bytes(number, value.as_string());
    case kInt: return writer.add_int64(number, value.as_int());
    case kFloat: return writer.add_float(number, static_cast<float>(value.as_float()));
    case kBool: return writer.add_bool(number, value.as_bool());
    case kType: return writer.add_enum(number, encode_dtype(value.as_dtype()));
    case kShape: return writer.add_message(number, encode_shape(as_shape(value)));
    case kTensor: return writer.add_message(number, encode_tensor(value.as_tensor()).str());
    default: return writer.add_message(number, encode_function(graph, value.as_function()));
  }
}

std::string encode_value(const Graph& graph, Kind kind, const Datum& value) {
  std::string message;
  if (!kind.is_list) {
    encode_element(graph, kind.element, kind.element, value, message);
    return message;
  }
  std::string list;
  const Tag number = kind.element == kFunc ? kFuncInList : Tag{kind.element};
  for (const Datum& element : value.as_list()) {
    encode_element(graph, kind.element, number, element, list);
  }
  protozero::pbf_writer(message).add_message(kList, list);
  return message;
}

}  // namespace

Attributes decode_attributes(const Graph& graph, std::string_view message, Tag number) {
  return Decoder(graph).map(message, number);
}

Datum decode_value(const Graph& graph, std::string_view attr_value) {
  return Decoder(graph).value(attr_value);
}

Datum decode_attribute(const Graph& graph, std::string_view node, std::string_view name) {
  Datum value;
  for (const Field& field : Fields(node)) {
    if (!field.is(node_def::kAttr)) continue;
    const MapEntry entry(field.bytes());
    if (entry.key == name) value = decode_value(graph, entry.value);
  }
  return value;
}

bool is_placeholder(std::string_view attr_value) { return member_of(attr_value).is(kPlaceholder); }

std::vector<std::string_view> named_functions(std::string_view attr_value) {
  const Field member = member_of(attr_value);
  std::vector<std::string_view> functions;
  if (member.is(kFunc)) functions = {member.bytes()};
  if (member.is(kList)) functions = find_all_bytes(member.bytes(), kFuncInList);
  for (std::string_view& function : functions)
    function = find_bytes(function, name_attr_list::kName);
  return functions;
}

Datum convert_value(const Graph& graph, Symbol kind, const Datum& value) {
  if (value.spelling() &&
      fits(GraphInternals(graph).spelling(value.spelling()).bytes, parse_kind(kind))) {
    return value;
  }
  const Kind wanted = kind_for(kind, value);
  if (!wanted.is_list) return convert_element(graph, wanted.element, value);
  List elements = value.as_list();
  for (Datum& element : elements) element = convert_element(graph, wanted.element, element);
  return elements;
}

void add_attribute(const Graph& graph, const Attribute& attribute, Symbol kind, Tag number,
                   Message& message) {
  const Datum& value = attribute.value;
  Message entry;
  entry.add_string(MapEntry::kKey, attribute.name.str());
  if (value.spelling()) {
    entry.add_borrowed(MapEntry::kValue, GraphInternals(graph).spelling(value.spelling()).bytes);
  } else if (value.is(Datum::Kind::Tensor)) {
    // Not by way of a string, which would copy a weight.
    Message holder;
    holder.add_message(kTensor, encode_tensor(value.as_tensor()));
    entry.add_message(MapEntry::kValue, std::move(holder));
  } else {
    entry.add_string(MapEntry::kValue, encode_value(graph, kind_for(kind, value), value));
  }
  message.add_message(number, std::move(entry));
}

Datum shape_datum(Type type) {
  if (!type.has_rank()) return kUnknownShape;
  Tensor::Shape sizes(type.dims().size());
  std::ranges::transform(type.dims(), sizes.begin(), stored_size);
  return Datum::list_of(sizes);
}

PartialShape as_shape(const Datum& value) {
  const auto is_int = [](const Datum& size) { return size.is(Datum::Kind::Int); };
  if (!value.is(Datum::Kind::List) || !std::ranges::all_of(value.as_list(), is_int)) {
    return std::nullopt;
  }
  return value.as_ints();
}

}  // namespace regraft::tf
