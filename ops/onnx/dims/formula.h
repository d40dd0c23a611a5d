// Polynomials over dynamic dims, kept in a normal form so that equal ones get equal names.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/onnx/dims/dim_names.h"
#include "regraft/symbol.h"

namespace regraft::onnx {

struct Term {
  std::int64_t coefficient = 0;
  /// Names of dims, sorted by their text.
  std::vector<Symbol> factors;
};

/// A sum of terms in graded lexicographic order, none of them zero.
using Polynomial = std::vector<Term>;

// These give nothing on overflow, or if the result has too many terms to be of use.
std::optional<Polynomial> add(Polynomial a, const Polynomial& b);
std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b);
/// Also gives nothing if there is a remainder.
std::optional<Polynomial> divide_exactly(Polynomial dividend, const Polynomial& divisor);

/// As in "2*batch*sequence+1".
std::string spell(const Polynomial& polynomial);

}  // namespace regraft::onnx
