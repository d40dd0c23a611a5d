// Kernels that work element by element. Floats are computed in double precision and rounded once,
// which for + - * / and Sqrt is the IEEE result. Integers wrap around, as in every runtime.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <type_traits>

#include "ops/onnx/kernels/operation.h"
#include "regraft/tensor_math.h"

namespace regraft::onnx::kernels {
namespace {

using Int = std::int64_t;
using Bits = std::uint64_t;

Reals reals(const Operation& op, std::size_t position) {
  return op.broadcast_operand(position).doubles();
}

Ints ints(const Operation& op, std::size_t position) {
  const Tensor tensor = op.broadcast_operand(position);
  require(!is_float(tensor.dtype()));
  Ints elements = tensor.ints();
  // The upper half of u64 would be taken for negative numbers.
  require(tensor.dtype() != DType::U64 ||
          std::ranges::all_of(elements, [](Int x) { return x >= 0; }));
  return elements;
}

bool reads_floats(const Operation& op) { return is_float(op.operand(0).dtype()); }

template <class Elements, class Function>
Tensor map(const Operation& op, Elements elements, Function function) {
  std::ranges::transform(elements, elements.begin(), function);
  return op.result(elements);
}

/// Combines all the operands from the left.
template <class Elements, class Function>
Elements combine(const Operation& op, Elements (*read)(const Operation&, std::size_t),
                 Function function) {
  Elements elements = read(op, 0);
  for (std::size_t i = 1; i < op.operand_count(); ++i) {
    std::ranges::transform(elements, read(op, i), elements.begin(), function);
  }
  return elements;
}

template <auto kFunction>
Tensor real_unary(const Operation& op) {
  require(reads_floats(op));
  return map(op, reals(op, 0), kFunction);
}

/// `kFunction` takes a float or an integer.
template <auto kFunction>
Tensor unary(const Operation& op) {
  return reads_floats(op) ? map(op, reals(op, 0), kFunction) : map(op, ints(op, 0), kFunction);
}

template <auto kFunction>
Tensor int_binary(const Operation& op) {
  return op.result(combine(op, ints, kFunction));
}

template <auto kOnFloats, auto kOnInts = kOnFloats>
Tensor binary(const Operation& op) {
  return reads_floats(op) ? op.result(combine(op, reals, kOnFloats)) : int_binary<kOnInts>(op);
}

template <class Operator>
Tensor wrapping(const Operation& op) {
  return binary<Operator{}, [](Bits a, Bits b) { return static_cast<Int>(Operator{}(a, b)); }>(op);
}

Int negated(Int x) { return static_cast<Int>(0 - static_cast<Bits>(x)); }
double negated(double x) { return -x; }
Int magnitude(Int x) { return x < 0 ? negated(x) : x; }
double magnitude(double x) { return std::fabs(x); }

/// For ops on whose result for NaN runtimes disagree.
template <class Number>
Number unless_nan(Number x) {
  require(!std::isnan(x));
  return x;
}

constexpr auto kSign = [](auto x) { return unless_nan(x) > 0 ? 1 : (x < 0 ? -1 : 0); };

/// Gives NaN if either operand is NaN. Which of -0.0 and 0.0 wins is up to the runtime.
template <class Beats>
constexpr auto kExtreme = [](auto a, auto b) {
  require(a != b || std::signbit(a) == std::signbit(b));
  return Beats()(b, a) || std::isnan(b) ? b : a;
};

Int quotient(Int a, Int b) {
  require(b != 0 && (b != -1 || (a != INT64_MIN && a != INT32_MIN)));
  return a / b;
}

Tensor modulo(const Operation& op) {
  const bool follows_dividend = op.flag("fmod");
  if (reads_floats(op)) {
    require(follows_dividend);
    return op.result(combine(op, reals, [](double a, double b) { return std::fmod(a, b); }));
  }
  return op.result(combine(op, ints, [&](Int a, Int b) {
    // onnxruntime takes this remainder in double precision.
    constexpr Int kExact = Int{1} << 53U;
    require(!follows_dividend || (std::min(a, b) >= -kExact && std::max(a, b) <= kExact));
    const Int remainder = a - quotient(a, b) * b;
    const bool has_wrong_sign = !follows_dividend && remainder != 0 && (remainder < 0) != (b < 0);
    return has_wrong_sign ? remainder + b : remainder;
  }));
}

Tensor power(const Operation& op) {
  const bool gives_floats = reads_floats(op);
  return op.result(combine(op, reals, [&](double base, double exponent) {
    const double result = std::pow(base, exponent);
    // Runtimes raise integers in floating point too, so only exact results are certain.
    require(gives_floats || (result == std::trunc(result) && std::fabs(result) < 0x1p53));
    return result;
  }));
}

Reals sums(const Operation& op) {
  require(reads_floats(op));
  const DType dtype = op.dtype();
  return combine(op, reals, [&](double a, double b) { return partial_result(a + b, dtype); });
}

Tensor mean(const Operation& op) {
  const auto count = static_cast<double>(op.operand_count());
  return map(op, sums(op), [&](double sum) { return sum / count; });
}

Tensor shift(const Operation& op) {
  const bool is_left = op.setting("direction").as_string() == "LEFT";
  const auto width = static_cast<Bits>(bit_width(op.dtype()));
  return op.result(combine(op, ints, [&](Int number, Bits count) {
    require(count < width);
    // A right shift keeps the sign.
    return is_left ? static_cast<Int>(static_cast<Bits>(number) << count) : number >> count;
  }));
}

double greatest_finite(DType dtype) {
  switch (dtype) {
    case DType::F16: return 0x1.ffcp15;
    case DType::BF16: return 0x1.fep127;
    case DType::F32: return std::numeric_limits<float>::max();
    default: return std::numeric_limits<double>::max();
  }
}

/// An omitted bound is the greatest finite number, and one that is NaN bounds nothing.
template <class Elements>
Tensor clip_elements(const Operation& op, Elements (*read)(const Operation&, std::size_t)) {
  Elements elements = read(op, 0);
  const auto bound = [&](std::size_t operand, auto exceeds) {
    Elements limits;
    if (op.has(operand)) {
      limits = read(op, operand);
    } else if constexpr (std::is_same_v<Elements, Reals>) {
      const Datum stated = op.setting(operand == 1 ? "min" : "max");
      const double omitted = greatest_finite(op.dtype()) * (operand == 1 ? -1 : 1);
      limits.assign(elements.size(), stated.is_none() ? omitted : stated.as_float());
    }
    for (std::size_t i = 0; i < limits.size(); ++i) {
      if (exceeds(elements[i], limits[i])) elements[i] = limits[i];
    }
  };
  bound(1, std::less());
  bound(2, std::greater());
  return op.result(elements);
}

Tensor clip(const Operation& op) {
  return reads_floats(op) ? clip_elements(op, reals) : clip_elements(op, ints);
}

Tensor is_infinite(const Operation& op) {
  const bool negative = op.flag("detect_negative");
  const bool positive = op.flag("detect_positive");
  return map(op, reals(op, 0),
             [&](double x) { return std::isinf(x) && (x < 0 ? negative : positive); });
}

Tensor convert(const Operation& op) {
  const Tensor tensor = op.operand(0);
  // Runtimes disagree on rounding to types below a byte.
  require(bit_width(tensor.dtype()) >= 8 && bit_width(op.dtype()) >= 8);
  const bool dequantizes = is_integer(tensor.dtype()) && bit_width(tensor.dtype()) == 8 &&
                           is_float(op.dtype()) && tensor.shape().size() >= 2;
  require(!dequantizes);
  return cast(op.broadcast_operand(0), op.dtype());
}

constexpr Kernel kElementwiseKernels[] = {
    {"Cast", convert, true},
    {"CastLike", convert, true, 1},

    {"Add", wrapping<std::plus<>>},
    {"Sum", [](const Operation& op) { return op.result(sums(op)); }},
    {"Sub", wrapping<std::minus<>>},
    {"Mul", wrapping<std::multiplies<>>},
    {"Div", binary<std::divides<>{}, quotient>},
    {"Mod", modulo},
    {"Pow", power},
    {"Mean", mean},
    {"Min", binary<kExtreme<std::less<>>>},
    {"Max", binary<kExtreme<std::greater<>>>},
    {"Clip", clip},

    {"Equal", binary<std::equal_to<>{}>},
    {"Less", binary<std::less<>{}>},
    {"LessOrEqual", binary<std::less_equal<>{}>},
    {"Greater", binary<std::greater<>{}>},
    {"GreaterOrEqual", binary<std::greater_equal<>{}>},
    {"IsInf", is_infinite},
    {"IsNaN", real_unary<[](double x) { return std::isnan(x); }>},

    {"And", int_binary<std::bit_and<>{}>},
    {"Or", int_binary<std::bit_or<>{}>},
    {"Xor", int_binary<std::bit_xor<>{}>},
    {"Not", [](const Operation& op) { return map(op, ints(op, 0), std::logical_not()); }},
    {"BitwiseAnd", int_binary<std::bit_and<>{}>},
    {"BitwiseOr", int_binary<std::bit_or<>{}>},
    {"BitwiseXor", int_binary<std::bit_xor<>{}>},
    {"BitwiseNot", [](const Operation& op) { return map(op, ints(op, 0), std::bit_not()); }},
    {"BitShift", shift},

    {"Neg", unary<[](auto x) { return negated(x); }>},
    {"Abs", unary<[](auto x) { return magnitude(x); }>},
    {"Sign", unary<kSign>},
    {"Relu", unary<[](auto x) { return x < 0 ? 0 : x; }>},
    {"Floor", real_unary<[](double x) { return std::floor(x); }>},
    {"Ceil", real_unary<[](double x) { return std::ceil(x); }>},
    {"Round", real_unary<[](double x) { return std::nearbyint(x); }>},
    {"Reciprocal", real_unary<[](double x) { return 1 / x; }>},
    {"Sqrt", real_unary<[](double x) { return std::sqrt(x); }>},
    {"Exp", real_unary<[](double x) { return std::exp(x); }>},
    {"Log", real_unary<[](double x) { return std::log(x); }>},
    {"Erf", real_unary<[](double x) { return std::erf(unless_nan(x)); }>},
    {"Sigmoid", real_unary<[](double x) { return 1 / (1 + std::exp(-x)); }>},
    {"Sin", real_unary<[](double x) { return std::sin(x); }>},
    {"Cos", real_unary<[](double x) { return std::cos(x); }>},
    {"Tan", real_unary<[](double x) { return std::tan(x); }>},
    {"Asin", real_unary<[](double x) { return std::asin(x); }>},
    {"Acos", real_unary<[](double x) { return std::acos(x); }>},
    {"Atan", real_unary<[](double x) { return std::atan(x); }>},
    {"Sinh", real_unary<[](double x) { return std::sinh(x); }>},
    {"Cosh", real_unary<[](double x) { return std::cosh(x); }>},
    {"Tanh", real_unary<[](double x) { return std::tanh(x); }>},
    {"Asinh", real_unary<[](double x) { return std::asinh(x); }>},
    {"Acosh", real_unary<[](double x) { return std::acosh(x); }>},
    {"Atanh", real_unary<[](double x) { return std::atanh(x); }>},
};

}  // namespace

std::span<const Kernel> elementwise_kernels() { return kElementwiseKernels; }

}  // namespace regraft::onnx::kernels
