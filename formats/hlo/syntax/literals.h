#pragma once

#include <optional>
#include <string>

#include "formats/hlo/syntax/scanner.h"
#include "regraft/tensor.h"

namespace regraft::hlo {

/// The literal that is all of `scanner`'s text, read when its elements are first needed. Empty if
/// a tensor cannot hold it exactly: a tuple, complex or 8-bit floats, a NaN with a payload,
/// `{...}`.
std::optional<Tensor> read_literal(const Scanner& scanner, std::string_view text, Type type);

/// Whether the dump left the literal's elements out.
bool is_elided(std::string_view text);

/// Throws `Error` if the elements are not numbers that we can read.
void print_literal(std::string& out, const Tensor& tensor);

/// The shortest text that XLA reads as this number.
void print_float(std::string& out, double number, DType dtype);

}  // namespace regraft::hlo
