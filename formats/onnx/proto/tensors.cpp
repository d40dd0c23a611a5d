#include "formats/onnx/proto/tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "engine/support/paging.h"
#include "formats/onnx/proto/external_data.h"
#include "formats/onnx/proto/schema.h"
#include "ops/onnx/element_types.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::onnx {
namespace {

/// Runs `read`, and names the tensor in any error.
template <class Read>
auto reading(std::string_view name, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(fmt::format("tensor '{}': {}", name, error.what()));
  }
}

Tensor load_list(const StoredTensor& stored) {
  note_reading(stored.source);
  const std::uint32_t tag = list_field(stored.dtype);
  std::string bytes;
  std::vector<std::int64_t> integers;
  std::vector<std::string> strings;
  for (const Field& field : Fields(stored.source)) {
    if (field.tag() != tag) continue;
    switch (tag) {
      case TensorField::FloatData: bytes += field.fixed_elements(sizeof(float)); break;
      case TensorField::DoubleData: bytes += field.fixed_elements(sizeof(double)); break;
      case TensorField::StringData: strings.emplace_back(field.bytes()); break;
      default: field.append_integers(integers);
    }
  }
  if (stored.dtype == DType::String) return Tensor::from_strings(stored.shape, strings);
  // An integer holds the bits of one element, or a whole byte of narrower ones.
  const int bits = std::max(bit_width(stored.dtype), CHAR_BIT);
  for (const std::int64_t integer : integers) {
    for (int shift = 0; shift < bits; shift += CHAR_BIT) {
      bytes += static_cast<char>(integer >> shift);
    }
  }
  return Tensor::from_bytes(stored.dtype, stored.shape, std::move(bytes));
}

/// The row-major position of each value of a sparse tensor.
std::vector<std::int64_t> sparse_positions(const Tensor& indices, const Tensor::Shape& shape) {
  const std::vector<std::int64_t> numbers = indices.ints();
  const bool are_coordinates = indices.shape().size() == 2;
  const Tensor::Shape bounds =
      are_coordinates ? shape : Tensor::Shape{static_cast<std::int64_t>(element_count(shape))};
  if (are_coordinates && (shape.empty() || indices.shape()[1] != std::ssize(shape))) {
    throw Error("its indices do not fit its rank");
  }
  std::vector<std::int64_t> positions(numbers.size() / bounds.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::int64_t bound = bounds[i % bounds.size()];
    if (numbers[i] < 0 || numbers[i] >= bound) throw Error("an index is out of range");
    std::int64_t& position = positions[i / bounds.size()];
    position = position * bound + numbers[i];
  }
  return positions;
}

Tensor densify(const Tensor& values, const Tensor& indices, const Tensor::Shape& shape) {
  const std::size_t width = bit_width(values.dtype()) / CHAR_BIT;
  const std::size_t count = element_count(shape);
  if (count > limits::kTensorBytes / width) {
    throw Error(fmt::format("it would take more than {} bytes when dense", limits::kTensorBytes));
  }
  const std::vector<std::int64_t> positions = sparse_positions(indices, shape);
  if (positions.size() != values.size()) throw Error("it needs one index for each value");
  std::string bytes(count * width, '\0');
  for (std::size_t i = 0; i < positions.size(); ++i) {
    values.bytes().copy(bytes.data() + positions[i] * width, width, i * width);
  }
  return Tensor::from_bytes(values.dtype(), shape, std::move(bytes));
}

void locate_at(Holder holder, std::string_view message, ExternalData& external, std::size_t depth) {
  if (depth > limits::kNesting) {
    throw Error(fmt::format("subgraphs are nested more than {} deep", limits::kNesting));
  }
  for (const Field& field : Fields(message)) {
    if (const auto inner = inner_holder(holder, field.tag())) {
      locate_at(*inner, field.bytes(), external, depth + (inner == Holder::Graph ? 1 : 0));
    } else if (holder == Holder::Tensor && field.tag() == TensorField::DataLocation &&
               field.integer() == kExternalLocation) {
      external.locate(StoredTensor(message));
      return;
    }
  }
}

}  // namespace

std::uint32_t list_field(DType dtype) {
  switch (dtype) {
    case DType::F32:
    case DType::C64: return TensorField::FloatData;
    case DType::F64:
    case DType::C128: return TensorField::DoubleData;
    case DType::I64: return TensorField::Int64Data;
    case DType::U32:
    case DType::U64: return TensorField::Uint64Data;
    case DType::String: return TensorField::StringData;
    default: return TensorField::Int32Data;
  }
}

StoredTensor::StoredTensor(std::string_view tensor_proto) : source(tensor_proto) {
  for (const Field& field : Fields(source)) {
    switch (field.tag()) {
      case TensorField::Dims: field.append_integers(shape); break;
      case TensorField::DataType: dtype = dtype_from_number(field.integer()); break;
      case TensorField::Name: name = field.bytes(); break;
      case TensorField::RawData: raw_data = field.bytes(); break;
      case TensorField::DataLocation: external = field.integer() == kExternalLocation; break;
      case TensorField::Segment: segment = true; break;
      default: break;
    }
  }
}

std::uint64_t StoredTensor::byte_size() const {
  std::uint64_t bits = 0;
  if (__builtin_mul_overflow(element_count(shape), bit_width(dtype), &bits)) {
    throw Error("its size overflows");
  }
  return bits / CHAR_BIT + (bits % CHAR_BIT == 0 ? 0 : 1);
}

std::optional<Tensor> decode_tensor(std::string_view tensor_proto, ExternalData& external) {
  const StoredTensor stored(tensor_proto);
  const bool is_listed = !stored.external && !stored.raw_data;
  const bool is_readable =
      bit_width(stored.dtype) != 0 || (stored.dtype == DType::String && !stored.external);
  if (stored.segment || !is_readable) return std::nullopt;
  return reading(stored.name, [&] {
    if (is_listed || stored.dtype == DType::String) {
      return Tensor::deferred(stored.dtype, stored.shape, [stored] {
        return reading(stored.name, [&] { return load_list(stored); });
      });
    }
    if (!stored.external) return Tensor::borrowed(stored.dtype, stored.shape, *stored.raw_data);
    return Tensor::deferred(stored.dtype, stored.shape, [stored, &external] {
      const std::string_view bytes = external.load(external.locate(stored));
      return reading(stored.name,
                     [&] { return Tensor::borrowed(stored.dtype, stored.shape, bytes); });
    });
  });
}

std::optional<Tensor> decode_sparse_tensor(std::string_view sparse_proto, ExternalData& external) {
  const std::string_view values_proto = find_bytes(sparse_proto, SparseField::Values);
  const auto values = decode_tensor(values_proto, external);
  const auto indices = decode_tensor(find_bytes(sparse_proto, SparseField::Indices), external);
  if (!values || !indices || bit_width(values->dtype()) < CHAR_BIT) return std::nullopt;
  Tensor::Shape shape;
  for (const Field& field : Fields(sparse_proto)) {
    if (field.tag() == SparseField::Dims) field.append_integers(shape);
  }
  const std::string_view name = find_bytes(values_proto, TensorField::Name);
  return Tensor::deferred(values->dtype(), shape, [=] {
    return reading(name, [&] { return densify(*values, *indices, shape); });
  });
}

void locate_tensors(Holder holder, std::string_view message, ExternalData& external) {
  locate_at(holder, message, external, 0);
}

}  // namespace regraft::onnx
