#include "regraft/tensor_elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A binary floating-point format, by the bits of its fraction and its greatest exponent.
struct FloatFormat {
  int fraction_bits;
  int max_exponent;
};
constexpr FloatFormat kF16{10, 15};
constexpr FloatFormat kBF16{7, 127};

// Rounds straight from a double, ties to even: going by way of a float would round twice.
double round_to_format(FloatFormat format, double number) {
  if (number == 0 || !std::isfinite(number)) return number;
  const int exponent = std::max(std::ilogb(number), 1 - format.max_exponent);
  const double step = std::ldexp(1, exponent - format.fraction_bits);
  const double rounded = std::nearbyint(number / step) * step;
  const bool overflows = std::abs(rounded) >= std::ldexp(2, format.max_exponent);
  return overflows ? std::copysign(kInfinity, number) : rounded;
}

}  // namespace

double round_to(DType dtype, double number) {
  switch (dtype) {
    case DType::F16: return round_to_format(kF16, number);
    case DType::BF16: return round_to_format(kBF16, number);
    case DType::F32: return static_cast<float>(number);
    default: return number;
  }
}

namespace element {
namespace {

constexpr unsigned kF16Sign = 0x8000;
constexpr unsigned kF16Infinity = 0x7c00;
constexpr unsigned kF16QuietNan = 0x7e00;
// An f16's exponent and fraction, moved up by this many bits, are a float that is smaller by this
// factor, subnormals included.
constexpr unsigned kF16Shift = 13;
constexpr double kF16Scale = 0x1p112;

}  // namespace

double from_f16(std::uint16_t bits) {
  const std::uint32_t magnitude = bits & ~kF16Sign;
  double number = std::bit_cast<float>(magnitude << kF16Shift) * kF16Scale;
  if (magnitude == kF16Infinity) number = kInfinity;
  if (magnitude > kF16Infinity) number = std::numeric_limits<double>::quiet_NaN();
  return (bits & kF16Sign) != 0 ? -number : number;
}

std::uint16_t to_f16(double number) {
  const unsigned sign = std::signbit(number) ? kF16Sign : 0;
  const double magnitude = std::abs(round_to_format(kF16, number));
  if (std::isnan(magnitude)) return sign | kF16QuietNan;
  if (std::isinf(magnitude)) return sign | kF16Infinity;
  const auto scaled = static_cast<float>(magnitude / kF16Scale);
  return sign | (std::bit_cast<std::uint32_t>(scaled) >> kF16Shift);
}

double from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

std::uint16_t to_bf16(double number) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(round_to_format(kBF16, number))) >> 16U;
}

std::int64_t truncate(DType dtype, double number) {
  const bool is_signed = is_signed_integer(dtype);
  const double end = std::ldexp(1, bit_width(dtype) - (is_signed ? 1 : 0));
  const double whole = std::trunc(number);
  if (std::isnan(whole) || whole < (is_signed ? -end : 0) || whole >= end) {
    throw Error(fmt::format("{} does not fit in {}", number, to_string(dtype)));
  }
  if (is_signed) return static_cast<std::int64_t>(whole);
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(whole));
}

bool fits(DType dtype, std::int64_t number) {
  if (dtype == DType::Bool) return number == 0 || number == 1;
  const int width = bit_width(dtype);
  if (is_unsigned_integer(dtype)) return number >= 0 && (number >> (width - 1)) <= 1;
  const std::int64_t sign_bits = number >> (width - 1);
  return sign_bits == 0 || sign_bits == -1;
}

void require_numeric(DType dtype) {
  if (dtype != DType::Bool && !is_integer(dtype) && !is_float(dtype)) {
    throw Error(fmt::format("cannot compute with {} elements", to_string(dtype)));
  }
}

std::size_t byte_count(DType dtype, std::size_t count) {
  std::size_t bits = 0;
  if (__builtin_mul_overflow(count, bit_width(dtype), &bits)) {
    throw Error(fmt::format("a tensor of {} elements is too large", count));
  }
  return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

void check_byte_size(std::size_t size) {
  if (size > limits::kTensorBytes) {
    throw Error(fmt::format("a tensor of {} bytes is past the limit of {} for a computed one", size,
                            limits::kTensorBytes));
  }
}

std::string allocate(DType dtype, std::size_t count) {
  const std::size_t size = byte_count(dtype, count);
  check_byte_size(size);
  std::string bytes(size, '\0');
  return bytes;
}

}  // namespace element
}  // namespace regraft
