#include "regraft/tensor_elements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "regraft/error.h"
#include "regraft/limits.h"
#include "regraft/tensor_blocks.h"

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

/// The bits of the nearest number, ties to even, of anything but NaN. It rounds straight from the
/// double: going by way of a float would round twice.
template <FloatFormat kFormat>
std::uint16_t encode_float(double number) {
  constexpr int kDoubleFraction = 52;
  constexpr int kDoubleBias = 1023;
  constexpr int kDropped = kDoubleFraction - kFormat.fraction_bits;
  constexpr auto kRebias = std::uint64_t{kDoubleBias - kFormat.max_exponent} << kDoubleFraction;
  constexpr auto kLeastNormal = kRebias + (std::uint64_t{1} << kDoubleFraction);
  constexpr auto kInfinite = std::uint64_t{2 * kFormat.max_exponent + 1} << kFormat.fraction_bits;
  const unsigned sign = std::signbit(number) ? 0x8000 : 0;
  const auto magnitude = std::bit_cast<std::uint64_t>(std::abs(number));
  if (magnitude < kLeastNormal) {
    // This number's last place is the least subnormal, so adding it does the rounding.
    constexpr auto kAnchor = kLeastNormal + (std::uint64_t{kDropped} << kDoubleFraction);
    const double sum = std::abs(number) + std::bit_cast<double>(kAnchor);
    return sign | (std::bit_cast<std::uint64_t>(sum) - kAnchor);
  }
  const std::uint64_t bits = magnitude - kRebias;
  const std::uint64_t half = (std::uint64_t{1} << (kDropped - 1)) - 1 + ((bits >> kDropped) & 1U);
  return sign | std::min((bits + half) >> kDropped, kInfinite);
}

}  // namespace

double round_to(DType dtype, double number) {
  switch (dtype) {
    case DType::F16:
      return std::isnan(number) ? number : element::from_f16(element::to_f16(number));
    case DType::BF16:
      return std::isnan(number) ? number : element::from_bf16(element::to_bf16(number));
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
  if (std::isnan(number)) return (std::signbit(number) ? kF16Sign : 0) | kF16QuietNan;
  return encode_float<kF16>(number);
}

double from_bf16(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

std::uint16_t to_bf16(double number) {
  if (std::isnan(number)) return std::bit_cast<std::uint32_t>(static_cast<float>(number)) >> 16U;
  return encode_float<kBF16>(number);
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
  count_tensor_work(count);
  std::string bytes(size, '\0');
  return bytes;
}

}  // namespace element
}  // namespace regraft
