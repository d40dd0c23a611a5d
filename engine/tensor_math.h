// Computation on constant tensors, as NumPy does it. Misuse throws `Error`.
#pragma once

#include <span>

#include "engine/operators.h"
#include "regraft/tensor.h"

namespace regraft {

/// An arithmetic operator or a comparison, with broadcasting and type promotion. Integer overflow
/// and division by zero are errors; floats give infinities.
Tensor elementwise(Operator op, const Tensor& a, const Tensor& b);
/// A function of each element. Anything but a float gives f64.
Tensor map_floats(const Tensor& tensor, double (*function)(double));
/// Rounds to a float and truncates to an integer; between integer types it wraps around.
Tensor cast(const Tensor& tensor, DType dtype);
/// Axis `i` of the result is axis `permutation[i]` of the tensor.
Tensor transpose(const Tensor& tensor, std::span<const std::int64_t> permutation);
/// Repeats the tensor along the axes that it lacks, or in which its size is 1.
Tensor broadcast_to(const Tensor& tensor, Tensor::Shape shape);
/// The rows at these positions of the first axis, which must be in range.
Tensor take_rows(const Tensor& tensor, std::span<const std::size_t> rows);

}  // namespace regraft
