#include "ops/onnx/kernels/select.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "regraft/limits.h"
#include "regraft/tensor_elements.h"

namespace regraft::builtin::onnx {
namespace {

constexpr std::size_t kMaxWidth = 16;

std::size_t byte_width(DType dtype) {
  const int bits = bit_width(dtype);
  require(bits > 0 && bits % 8 == 0);
  return bits / 8;
}

/// Bounds a table of offsets, which an empty tensor's other dims do not.
void require_room(std::size_t count) {
  require(count <= limits::kTensorBytes / sizeof(std::int64_t));
}

template <std::size_t kWidth>
void copy_rows(const char* source, const Ints& rows, const Ints& columns, const char* fill,
               char* target) {
  for (const std::int64_t row : rows) {
    for (const std::int64_t column : columns) {
      const bool is_filled = row == kFill || column == kFill;
      std::memcpy(target, is_filled ? fill : source + (row + column) * kWidth, kWidth);
      target += kWidth;
    }
  }
}

auto row_copier(std::size_t width) {
  switch (width) {
    case 1: return copy_rows<1>;
    case 2: return copy_rows<2>;
    case 4: return copy_rows<4>;
    case 8: return copy_rows<8>;
    default: require(width == kMaxWidth); return copy_rows<kMaxWidth>;
  }
}

}  // namespace

Tensor select(const Tensor& source, const AxisOffsets& axes, Tensor::Shape shape,
              const std::optional<Tensor>& fill) {
  const DType dtype = source.dtype();
  const std::size_t width = byte_width(dtype);
  const std::size_t count = element_count(shape);
  Tensor::Shape lengths(axes.size());
  std::ranges::transform(axes, lengths.begin(), &Ints::size);
  require(element_count(lengths) == count);
  std::string bytes = element::allocate(dtype, count);
  if (count == 0) return Tensor::from_bytes(dtype, std::move(shape), std::move(bytes));

  const Ints columns = axes.empty() ? Ints{0} : axes.back();
  const Ints rows = flatten({axes.begin(), axes.end() - (axes.empty() ? 0 : 1)});
  const auto [least_row, greatest_row] = std::ranges::minmax(rows);
  const auto [least_column, greatest_column] = std::ranges::minmax(columns);
  require(least_row >= kFill && least_column >= kFill);
  require(greatest_row == kFill || greatest_column == kFill ||
          static_cast<std::size_t>(greatest_row + greatest_column) < source.size());

  std::array<char, kMaxWidth> filler{};
  if (fill) {
    require(fill->dtype() == dtype && fill->size() == 1);
    std::ranges::copy(fill->bytes(), filler.begin());
  }
  row_copier(width)(source.bytes().data(), rows, columns, filler.data(), bytes.data());
  return Tensor::from_bytes(dtype, std::move(shape), std::move(bytes));
}

Ints progression(std::int64_t count, std::int64_t step, std::int64_t first) {
  require_room(count);
  Ints offsets(count);
  for (std::int64_t i = 0; i < count; ++i) offsets[i] = first + i * step;
  return offsets;
}

Ints strides_of(const Tensor::Shape& shape) {
  Ints strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

AxisOffsets identity_offsets(const Tensor::Shape& shape) {
  const Ints strides = strides_of(shape);
  AxisOffsets axes(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) axes[i] = progression(shape[i], strides[i]);
  return axes;
}

Ints flatten(const AxisOffsets& axes) {
  Ints sums = {0};
  for (const Ints& axis : axes) {
    require_room(sums.size() * axis.size());
    Ints longer;
    longer.reserve(sums.size() * axis.size());
    for (const std::int64_t sum : sums) {
      for (const std::int64_t offset : axis) {
        longer.push_back(sum == kFill || offset == kFill ? kFill : sum + offset);
      }
    }
    sums = std::move(longer);
  }
  return sums;
}

Tensor concatenate(std::span<const Tensor> parts, std::size_t axis, Tensor::Shape shape) {
  const DType dtype = parts.front().dtype();
  const std::size_t total = element_count(shape) * byte_width(dtype);
  require(axis < shape.size() && total <= limits::kTensorBytes);
  const std::span<const std::int64_t> outer = std::span(shape).first(axis);
  std::size_t given = 0;
  for (const Tensor& part : parts) {
    require(part.dtype() == dtype && part.shape().size() == shape.size() &&
            std::equal(outer.begin(), outer.end(), part.shape().begin()));
    given += part.byte_size();
  }
  require(given == total);
  const std::size_t rows = total == 0 ? 0 : element_count(outer);
  std::string bytes;
  bytes.reserve(total);
  for (std::size_t row = 0; row < rows; ++row) {
    for (const Tensor& part : parts) {
      const std::size_t length = part.byte_size() / rows;
      bytes += part.bytes().substr(row * length, length);
    }
  }
  return Tensor::from_bytes(dtype, std::move(shape), std::move(bytes));
}

Tensor pool(const Tensor& a, const Tensor& b) {
  const auto length = [](const Tensor& tensor) { return static_cast<std::int64_t>(tensor.size()); };
  const std::array parts = {a.reshaped({length(a)}), b.reshaped({length(b)})};
  return concatenate(parts, 0, {length(a) + length(b)});
}

}  // namespace regraft::builtin::onnx
