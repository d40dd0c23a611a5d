// Computation on constant tensors, as NumPy does it. Misuse throws `Error`.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "regraft/datum.h"
#include "regraft/operators.h"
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
/// The elements at the row-major offsets `row + column`, for each row in turn, as a tensor of that
/// shape. No offset is negative, and any that is past the end gives the last element.
Tensor take(const Tensor& tensor, std::span<const std::int64_t> rows,
            std::span<const std::int64_t> columns, Tensor::Shape shape);

/// The element at a row-major offset, as a bool, an int, a float or a string.
Datum element_at(const Tensor& tensor, std::size_t offset);
/// The digits of a u64 element that is too large for an int, which `element_at` has to round.
std::optional<std::string> large_digits_at(const Tensor& tensor, std::size_t offset);
/// Every element, in row-major order.
List flat_elements(const Tensor& tensor);
/// A rank-0 tensor's element; any other datum as it is.
Datum unwrap_scalar(const Datum& datum);

/// The tensor that a number, a string, a tensor, or nested lists of these spell. If `dtype` is
/// unknown, the elements decide: bool, i64, f32 or string. Throws `Error` on an int that does not
/// fit, and on lists of unequal lengths.
Tensor make_tensor(const Datum& data, DType dtype = DType::Unknown);
/// `data` as the other operand of `tensor`. As in NumPy, plain numbers take the tensor's element
/// type unless they are of a wider kind.
Tensor make_operand(const Datum& data, const Tensor& tensor);

}  // namespace regraft
