#include "ops/onnx/kernels/select.h"

#include <algorithm>
#include <array>

#include "regraft/limits.h"
#include "regraft/tensor_elements.h"
#include "regraft/tensor_math.h"

namespace regraft::onnx::kernels {
namespace {

/// Bounds a table of offsets, which an empty tensor's other dims do not.
void require_room(std::size_t count) {
  require(count <= limits::kTensorBytes / sizeof(std::int64_t));
}

/// The greatest offset but `kFill`; 0 if there is none.
std::int64_t reach(const Ints& offsets) {
  std::int64_t greatest = 0;
  for (const std::int64_t offset : offsets) {
    require(offset >= 0);
    if (offset != kFill) greatest = std::max(greatest, offset);
  }
  return greatest;
}

}  // namespace

void require_whole_bytes(DType dtype) {
  require(bit_width(dtype) > 0 && bit_width(dtype) % 8 == 0);
}

Tensor select(const Tensor& source, const AxisOffsets& axes, Tensor::Shape shape,
              const std::optional<Tensor>& fill) {
  const DType dtype = source.dtype();
  require_whole_bytes(dtype);
  Tensor::Shape lengths(axes.size());
  std::ranges::transform(axes, lengths.begin(), &Ints::size);
  require(element_count(lengths) == element_count(shape));
  if (element_count(shape) == 0) return take(source, {}, {}, std::move(shape));

  const Ints columns = axes.empty() ? Ints{0} : axes.back();
  const Ints rows = flatten({axes.begin(), axes.end() - (axes.empty() ? 0 : 1)});
  require(source.size() == 0 ||
          static_cast<std::size_t>(reach(rows) + reach(columns)) < source.size());
  require(!fill || (fill->dtype() == dtype && fill->size() == 1));
  if (std::ranges::max(rows) != kFill && std::ranges::max(columns) != kFill) {
    return take(source, rows, columns, std::move(shape));
  }
  const Tensor last = fill ? *fill : Tensor::from_bytes(dtype, {}, element::allocate(dtype, 1));
  return take(pool(source, last), rows, columns, std::move(shape));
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
  require_whole_bytes(dtype);
  const std::size_t total = element::byte_count(dtype, element_count(shape));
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
  std::string bytes = element::allocate(dtype, element_count(shape));
  // One part after another, so that only one need be in memory.
  std::size_t column = 0;
  for (const Tensor& part : parts.first(rows == 0 ? 0 : parts.size())) {
    const std::string_view source = part.bytes();
    const std::size_t length = source.size() / rows;
    for (std::size_t row = 0; row < rows; ++row) {
      source.copy(bytes.data() + row * (total / rows) + column, length, row * length);
    }
    column += length;
  }
  return Tensor::from_bytes(dtype, std::move(shape), std::move(bytes));
}

Tensor pool(const Tensor& a, const Tensor& b) {
  const auto length = [](const Tensor& tensor) { return static_cast<std::int64_t>(tensor.size()); };
  const std::array parts = {a.reshaped({length(a)}), b.reshaped({length(b)})};
  return concatenate(parts, 0, {length(a) + length(b)});
}

}  // namespace regraft::onnx::kernels
