// Python's operators on single numbers, shared by plain data and by tensors.
#pragma once

#include <cmath>
#include <compare>
#include <cstdint>
#include <string_view>

#include "regraft/operators.h"

namespace regraft {

std::string_view spelling(Operator op);

/// Whether the operator gives a number, and not a truth.
constexpr bool is_arithmetic(Operator op) { return op <= Operator::Power; }

/// Throws `Error` on overflow, division by zero and a negative power. Not for `/`.
std::int64_t int_arithmetic(Operator op, std::int64_t a, std::int64_t b);

double float_modulo(double a, double b);
double float_floor_divide(double a, double b);

/// As IEEE 754 has it: dividing by zero gives an infinity or NaN.
inline double float_arithmetic(Operator op, double a, double b) {
  switch (op) {
    case Operator::Add: return a + b;
    case Operator::Subtract: return a - b;
    case Operator::Multiply: return a * b;
    case Operator::Divide: return a / b;
    case Operator::FloorDivide: return float_floor_divide(a, b);
    case Operator::Modulo: return float_modulo(a, b);
    default: return std::pow(a, b);
  }
}

/// Whether two things so ordered pass `==`, `!=`, `<`, `<=`, `>` or `>=`.
inline bool satisfies(Operator op, std::partial_ordering order) {
  switch (op) {
    case Operator::Less: return std::is_lt(order);
    case Operator::LessEqual: return std::is_lteq(order);
    case Operator::Greater: return std::is_gt(order);
    case Operator::GreaterEqual: return std::is_gteq(order);
    case Operator::NotEqual: return std::is_neq(order);
    default: return std::is_eq(order);
  }
}

}  // namespace regraft
