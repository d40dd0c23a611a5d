#include "formats/onnx/proto/types.h"

#include <fmt/core.h>

#include <optional>
#include <vector>

#include "formats/onnx/proto/schema.h"
#include "ops/onnx/element_types.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::onnx {
namespace {

Dim decode_dim(std::string_view dimension) {
  Dim dim;
  for (const Field& field : Fields(dimension)) {
    if (field.tag() == DimField::Size) {
      dim = field.integer();
    } else if (field.tag() == DimField::Name && !field.bytes().empty()) {
      dim = Dim::named(Symbol(field.bytes()));
    }
  }
  return dim;
}

Type decode_tensor_type(std::string_view message) {
  DType dtype = DType::Unknown;
  std::optional<std::vector<Dim>> dims;
  for (const Field& field : Fields(message)) {
    if (field.tag() == TypePartField::Element) dtype = dtype_from_number(field.integer());
    if (field.tag() != TypePartField::Shape) continue;
    dims.emplace();
    for (const Field& dim : Fields(field.bytes())) {
      if (dim.tag() == ShapeField::Dim) dims->push_back(decode_dim(dim.bytes()));
    }
  }
  return dims ? Type::tensor(dtype, *dims) : Type::unranked(dtype);
}

Type container(std::string_view name, std::initializer_list<Type> elements) {
  return Type::container(Symbol(name), {elements.begin(), elements.size()});
}

Type decode_type_at(std::string_view type_proto, std::size_t depth) {
  if (depth > limits::kNesting) {
    throw Error(fmt::format("a type is nested more than {} deep", limits::kNesting));
  }
  const auto inner = [depth](const Field& field, std::uint32_t tag) {
    return decode_type_at(find_bytes(field.bytes(), tag), depth + 1);
  };
  for (const Field& field : Fields(type_proto)) {
    switch (field.tag()) {
      case TypeField::Tensor: return decode_tensor_type(field.bytes());
      case TypeField::SparseTensor:
        return container("sparse_tensor", {decode_tensor_type(field.bytes())});
      case TypeField::Sequence:
        return container("sequence", {inner(field, TypePartField::Element)});
      case TypeField::Optional:
        return container("optional", {inner(field, TypePartField::Element)});
      case TypeField::Map: {
        DType key = DType::Unknown;
        for (const Field& part : Fields(field.bytes())) {
          if (part.tag() == TypePartField::Key) key = dtype_from_number(part.integer());
        }
        return container("map", {Type::scalar(key), inner(field, TypePartField::Value)});
      }
      default: break;
    }
  }
  return {};
}

Message encode_tensor_type(Type type) {
  Message message;
  if (type.dtype() != DType::Unknown) {
    message.add_integer(TypePartField::Element, encode_dtype(type.dtype()));
  }
  if (!type.has_rank()) return message;
  Message shape;
  for (const Dim dim : type.dims()) {
    Message dimension;
    if (dim.is_static()) dimension.add_integer(DimField::Size, dim.size());
    if (dim.is_named()) dimension.add_string(DimField::Name, dim.name().str());
    shape.add_message(ShapeField::Dim, std::move(dimension));
  }
  message.add_message(TypePartField::Shape, std::move(shape));
  return message;
}

}  // namespace

Type decode_type(std::string_view type_proto) { return decode_type_at(type_proto, 0); }

Message encode_type(Type type) {
  Message message;
  if (type.is_unknown()) return message;
  const std::string_view name = type.container_name().str();
  const std::span<const Type> elements = type.elements();
  Message part;
  if (type.is_tensor()) {
    message.add_message(TypeField::Tensor, encode_tensor_type(type));
  } else if (name == "sparse_tensor" && elements.size() == 1) {
    message.add_message(TypeField::SparseTensor, encode_tensor_type(elements[0]));
  } else if ((name == "sequence" || name == "optional") && elements.size() == 1) {
    part.add_message(TypePartField::Element, encode_type(elements[0]));
    message.add_message(name == "sequence" ? TypeField::Sequence : TypeField::Optional,
                        std::move(part));
  } else if (name == "map" && elements.size() == 2) {
    part.add_integer(TypePartField::Key, encode_dtype(elements[0].dtype()));
    part.add_message(TypePartField::Value, encode_type(elements[1]));
    message.add_message(TypeField::Map, std::move(part));
  } else {
    throw Error(fmt::format("ONNX has no type {}", to_string(type)));
  }
  return message;
}

Message encode_value_info(std::string_view name, Type type) {
  Message message;
  message.add_string(ValueInfoField::Name, name);
  if (!type.is_unknown()) message.add_message(ValueInfoField::Type, encode_type(type));
  return message;
}

std::int32_t encode_dtype(DType dtype) {
  const auto number = dtype_number(dtype);
  if (!number) throw Error(fmt::format("ONNX has no element type {}", to_string(dtype)));
  return *number;
}

}  // namespace regraft::onnx
