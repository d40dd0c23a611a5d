// Between tensors and the plain numbers, strings and lists of rules.
#pragma once

#include <optional>
#include <string>

#include "regraft/datum.h"

namespace regraft {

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
