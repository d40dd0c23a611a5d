#include "formats/tf/proto/tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <protozero/pbf_writer.hpp>

#include "engine/support/paging.h"
#include "formats/tf/proto/messages.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::tf {
namespace {

// clang-format off
namespace shape_proto { enum : Tag { kDim = 2, kUnknownRank = 3, kSizeOfDim = 1 }; }
namespace tensor_proto {
enum : Tag {
  kDtype = 1, kShape = 2, kContent = 4, kFloats = 5, kDoubles = 6, kInts = 7, kStrings = 8,
  kComplexFloats = 9, kInt64s = 10, kBools = 11, kComplexDoubles = 12, kHalves = 13, kUint32s = 16,
  kUint64s = 17, kFloat8s = 18,
};
}

// By their numbers, from 1.
constexpr std::array kDTypeNames = std::to_array<std::string_view>({
    "f32", "f64", "i32", "u8", "i16", "i8", "string", "c64", "i64", "bool",
    "qi8", "qu8", "qi32", "bf16", "qi16", "qu16", "u16", "c128", "f16", "resource",
    "variant", "u32", "u64", "f8e5m2", "f8e4m3fn", "f8e4m3fnuz", "f8e4m3b11fnuz", "f8e5m2fnuz", "i4", "u4",
});
// clang-format on
constexpr std::uint64_t kReferenceOffset = 100;
constexpr std::string_view kUnlistedPrefix = "tf_type_";

const std::vector<DType>& listed_dtypes() {
  static const std::vector<DType> dtypes = [] {
    std::vector<DType> all(kDTypeNames.size());
    std::ranges::transform(kDTypeNames, all.begin(), dtype_named);
    return all;
  }();
  return dtypes;
}

/// The field that lists elements of a type.
struct ElementField {
  Tag number;
  bool holds_varints;
};

ElementField element_field(DType dtype) {
  using namespace tensor_proto;
  switch (dtype) {
    case DType::F32: return {kFloats, false};
    case DType::F64: return {kDoubles, false};
    case DType::C64: return {kComplexFloats, false};
    case DType::C128: return {kComplexDoubles, false};
    case DType::F16:
    case DType::BF16: return {kHalves, true};
    case DType::I64: return {kInt64s, true};
    case DType::U32: return {kUint32s, true};
    case DType::U64: return {kUint64s, true};
    case DType::Bool: return {kBools, true};
    default:
      return to_string(dtype).starts_with("f8") ? ElementField{kFloat8s, false}
                                                : ElementField{kInts, true};
  }
}

/// TensorFlow gives a whole byte to an element that is narrower.
std::size_t stored_width(DType dtype) { return std::max(1, bit_width(dtype) / 8); }

void check_expansion(std::size_t count, std::size_t width) {
  if (count <= limits::kTensorBytes / width) return;
  throw Error(fmt::format("a tensor of {} elements would expand past the limit of {} bytes", count,
                          limits::kTensorBytes));
}

/// A list that is shorter than the tensor repeats its last element.
std::string expand_list(std::string_view message, DType dtype, std::size_t count) {
  const std::size_t width = stored_width(dtype);
  check_expansion(count, width);
  const ElementField wanted = element_field(dtype);
  std::string bytes;
  std::vector<std::int64_t> integers;
  for (const Field& field : Fields(message)) {
    if (field.tag() != wanted.number) continue;
    if (!wanted.holds_varints) {
      bytes += field.contents();
      continue;
    }
    integers.clear();
    field.append_integers(integers);
    for (const std::int64_t value : integers) {
      for (std::size_t i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i));
    }
  }
  const std::size_t listed = bytes.size() / width * width;
  bytes.resize(listed);
  bytes.resize(count * width);
  for (std::size_t i = listed; listed != 0 && i < bytes.size(); ++i) bytes[i] = bytes[i - width];
  return bytes;
}

Tensor load_numbers(std::string_view message, DType dtype, const Tensor::Shape& shape) {
  note_reading(message);
  std::string bytes(find_bytes(message, tensor_proto::kContent));
  if (bytes.empty()) bytes = expand_list(message, dtype, element_count(shape));
  if (bit_width(dtype) >= 8) return Tensor::from_bytes(dtype, shape, std::move(bytes));
  check_expansion(bytes.size(), sizeof(std::int64_t));
  return Tensor::from_ints(dtype, shape, std::vector<std::int64_t>(bytes.begin(), bytes.end()));
}

Tensor load_strings(std::string_view message, const Tensor::Shape& shape) {
  const std::size_t count = element_count(shape);
  check_expansion(count, sizeof(std::string));
  std::vector<std::string> elements;
  if (std::string_view content = find_bytes(message, tensor_proto::kContent); !content.empty()) {
    // All the lengths come first.
    std::vector<std::uint64_t> lengths(count);
    for (std::uint64_t& length : lengths) length = take_varint(content);
    for (const std::uint64_t length : lengths) {
      if (length > content.size()) throw Error("a tensor's strings run past its contents");
      elements.emplace_back(content.substr(0, length));
      content.remove_prefix(length);
    }
  } else {
    const std::vector<std::string_view> listed = find_all_bytes(message, tensor_proto::kStrings);
    const std::string last(listed.empty() ? "" : listed.back());
    if (count > listed.size()) check_expansion(count - listed.size(), last.size() + 1);
    elements.assign(listed.begin(), listed.end());
    elements.resize(count, last);
  }
  return Tensor::from_strings(shape, elements);
}

std::optional<std::size_t> definite_count(const Tensor::Shape& shape) {
  constexpr std::int64_t kMost = INT64_MAX / 128;
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0 || (size != 0 && count > kMost / size)) return std::nullopt;
    count *= size;
  }
  return count;
}

}  // namespace

DType decode_dtype(std::uint64_t number) {
  if (number > kReferenceOffset && number < 2 * kReferenceOffset) number -= kReferenceOffset;
  if (number >= 1 && number <= kDTypeNames.size()) return listed_dtypes()[number - 1];
  return dtype_named(fmt::format("{}{}", kUnlistedPrefix, static_cast<std::int32_t>(number)));
}

std::int32_t encode_dtype(DType dtype) {
  const std::vector<DType>& listed = listed_dtypes();
  if (const auto found = std::ranges::find(listed, dtype); found != listed.end()) {
    return static_cast<std::int32_t>(found - listed.begin()) + 1;
  }
  const std::string_view name = to_string(dtype);
  if (!name.starts_with(kUnlistedPrefix)) {
    throw Error(fmt::format("TensorFlow has no element type {}", name));
  }
  std::int32_t number = 0;
  std::from_chars(name.data() + kUnlistedPrefix.size(), name.data() + name.size(), number);
  return number;
}

PartialShape decode_shape(std::string_view message) {
  if (find_integer(message, shape_proto::kUnknownRank) != 0) return std::nullopt;
  Tensor::Shape shape;
  for (const Field& field : Fields(message)) {
    if (!field.is(shape_proto::kDim)) continue;
    shape.push_back(find_integer(field.bytes(), shape_proto::kSizeOfDim));
  }
  return shape;
}

std::string encode_shape(const PartialShape& shape) {
  std::string message;
  protozero::pbf_writer writer(message);
  if (!shape) {
    writer.add_bool(shape_proto::kUnknownRank, true);
    return message;
  }
  for (const std::int64_t size : *shape) {
    std::string dim;
    if (size != 0) protozero::pbf_writer(dim).add_int64(shape_proto::kSizeOfDim, size);
    writer.add_message(shape_proto::kDim, dim);
  }
  return message;
}

std::optional<Tensor> decode_tensor(std::string_view message) {
  const DType dtype = decode_dtype(find_integer(message, tensor_proto::kDtype));
  const PartialShape partial = decode_shape(find_bytes(message, tensor_proto::kShape));
  if (!partial) return std::nullopt;
  const Tensor::Shape& shape = *partial;
  const std::optional<std::size_t> count = definite_count(shape);
  if (!count) return std::nullopt;
  if (dtype == DType::String) {
    return Tensor::deferred(dtype, shape, [=] { return load_strings(message, shape); });
  }
  if (bit_width(dtype) == 0) return std::nullopt;
  if (const auto content = find_bytes(message, tensor_proto::kContent); !content.empty()) {
    if (content.size() != *count * stored_width(dtype)) return std::nullopt;
    if (bit_width(dtype) >= 8) return Tensor::borrowed(dtype, shape, content);
  }
  return Tensor::deferred(dtype, shape, [=] { return load_numbers(message, dtype, shape); });
}

protobuf::Message encode_tensor(const Tensor& tensor) {
  protobuf::Message message;
  message.add_integer(tensor_proto::kDtype, encode_dtype(tensor.dtype()));
  message.add_string(tensor_proto::kShape, encode_shape(tensor.shape()));
  if (tensor.size() == 0) return message;
  if (tensor.dtype() == DType::String) {
    for (const std::string& element : tensor.strings()) {
      message.add_string(tensor_proto::kStrings, element);
    }
  } else if (bit_width(tensor.dtype()) < 8) {
    const std::vector<std::int64_t> elements = tensor.ints();
    std::string packed;
    for (const std::int64_t element : elements) protozero::add_varint_to_buffer(&packed, element);
    message.add_string(tensor_proto::kInts, packed);
  } else {
    message.add_borrowed(tensor_proto::kContent, tensor.bytes());
  }
  return message;
}

}  // namespace regraft::tf
