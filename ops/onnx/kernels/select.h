// Moves elements without reading them, so it serves every element type of whole bytes.
#pragma once

#include <optional>

#include "ops/onnx/kernels/operation.h"

namespace regraft::onnx::kernels {

/// In an axis's offsets, a position that takes the fill value. It is past the end of any tensor.
inline constexpr std::int64_t kFill = std::int64_t{1} << 61U;

/// For each axis of a result, what each of its positions adds to the offset in the source.
using AxisOffsets = std::vector<Ints>;

/// Declines strings and packed elements.
void require_whole_bytes(DType dtype);

/// The source's elements at every sum of offsets, in row-major order, as a tensor of that shape.
/// The fill value is zero by default.
Tensor select(const Tensor& source, const AxisOffsets& axes, Tensor::Shape shape,
              const std::optional<Tensor>& fill = std::nullopt);

/// `count` offsets, from `first` on, that are `step` apart.
Ints progression(std::int64_t count, std::int64_t step, std::int64_t first = 0);
Ints strides_of(const Tensor::Shape& shape);
/// The offsets that select a tensor of this shape as it is.
AxisOffsets identity_offsets(const Tensor::Shape& shape);
/// Every sum of offsets, in row-major order.
Ints flatten(const AxisOffsets& axes);

/// Joins tensors whose first `axis` dims are the same.
Tensor concatenate(std::span<const Tensor> parts, std::size_t axis, Tensor::Shape shape);
/// The elements of `a` and then those of `b`, as a vector.
Tensor pool(const Tensor& a, const Tensor& b);

}  // namespace regraft::onnx::kernels
