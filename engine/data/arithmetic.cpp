#include "engine/data/arithmetic.h"

#include <fmt/core.h>

#include <array>

#include "regraft/error.h"

namespace regraft {
namespace {

// Like the compiler's own checked operations, these give true on overflow.

bool floor_divide_overflow(std::int64_t a, std::int64_t b, std::int64_t* result) {
  if (b == -1) return __builtin_sub_overflow(0, a, result);
  const bool truncated_up = a % b != 0 && (a < 0) != (b < 0);
  *result = a / b - (truncated_up ? 1 : 0);
  return false;
}

bool power_overflow(std::int64_t base, std::int64_t exponent, std::int64_t* result) {
  for (*result = 1; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1 && __builtin_mul_overflow(*result, base, result)) return true;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return true;
  }
  return false;
}

std::int64_t modulo(std::int64_t a, std::int64_t b) {
  const std::int64_t remainder = b == -1 ? 0 : a % b;  // The least int % -1 traps.
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

}  // namespace

std::string_view spelling(Operator op) {
  constexpr auto kSpellings =
      std::to_array<std::string_view>({"+", "-", "*", "/", "//", "%", "**", "==", "!=", "<",
                                       "<=", ">", ">=", "in", "not in", "is", "is not"});
  return kSpellings.at(static_cast<std::size_t>(op));
}

std::int64_t int_arithmetic(Operator op, std::int64_t a, std::int64_t b) {
  if (b == 0 && (op == Operator::FloorDivide || op == Operator::Modulo)) {
    throw Error("division by zero");
  }
  if (b < 0 && op == Operator::Power) throw Error("an integer has no negative integer power");
  std::int64_t result = 0;
  bool overflow = false;
  switch (op) {
    case Operator::Add: overflow = __builtin_add_overflow(a, b, &result); break;
    case Operator::Subtract: overflow = __builtin_sub_overflow(a, b, &result); break;
    case Operator::Multiply: overflow = __builtin_mul_overflow(a, b, &result); break;
    case Operator::FloorDivide: overflow = floor_divide_overflow(a, b, &result); break;
    case Operator::Power: overflow = power_overflow(a, b, &result); break;
    default: result = modulo(a, b);
  }
  if (overflow) throw Error(fmt::format("integer overflow in {} {} {}", a, spelling(op), b));
  return result;
}

double float_modulo(double a, double b) {
  const double remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0.0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double float_floor_divide(double a, double b) {
  if (b == 0) return a / b;
  // Not floor(a / b), which rounds first: 1 // 0.1 is 9.
  const double remainder = std::fmod(a, b);
  const double truncated = std::nearbyint((a - remainder) / b);
  const double floored = remainder != 0 && (remainder < 0) != (b < 0) ? truncated - 1 : truncated;
  return std::copysign(floored, a / b);
}

}  // namespace regraft
