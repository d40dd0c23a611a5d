#include "ops/onnx/element_types.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace regraft::onnx {
namespace {

struct Names {
  std::string_view in_onnx;
  std::string_view in_rules;
};

// By number.
// clang-format off
constexpr std::array kNames = std::to_array<Names>({
    {"undefined", "?"}, {"float", "f32"}, {"uint8", "u8"}, {"int8", "i8"}, {"uint16", "u16"},
    {"int16", "i16"}, {"int32", "i32"}, {"int64", "i64"}, {"string", "string"}, {"bool", "bool"},
    {"float16", "f16"}, {"double", "f64"}, {"uint32", "u32"}, {"uint64", "u64"},
    {"complex64", "c64"}, {"complex128", "c128"}, {"bfloat16", "bf16"},
    {"float8e4m3fn", "f8e4m3fn"}, {"float8e4m3fnuz", "f8e4m3fnuz"},
    {"float8e5m2", "f8e5m2"}, {"float8e5m2fnuz", "f8e5m2fnuz"},
    {"uint4", "u4"}, {"int4", "i4"}, {"float4e2m1", "f4e2m1fn"}, {"float8e8m0", "f8e8m0fnu"},
    {"uint2", "u2"}, {"int2", "i2"},
});
// clang-format on

constexpr std::string_view kLaterPrefix = "onnx";

const std::array<DType, kNames.size()>& dtypes() {
  static const auto table = [] {
    std::array<DType, kNames.size()> by_number{};
    std::ranges::transform(kNames, by_number.begin(), dtype_named, &Names::in_rules);
    return by_number;
  }();
  return table;
}

}  // namespace

DType dtype_from_number(std::int64_t number) {
  if (number < 1 || number > INT32_MAX) return DType::Unknown;
  if (static_cast<std::size_t>(number) < kNames.size()) return dtypes()[number];
  return dtype_named(std::string(kLaterPrefix) + std::to_string(number));
}

std::optional<std::int32_t> dtype_number(DType dtype) {
  if (dtype == DType::Unknown) return std::nullopt;
  if (const auto* const found = std::ranges::find(dtypes(), dtype); found != dtypes().end()) {
    return static_cast<std::int32_t>(found - dtypes().begin());
  }
  const std::string_view name = to_string(dtype);
  if (!name.starts_with(kLaterPrefix)) return std::nullopt;
  std::int32_t number = 0;
  const auto parsed = std::from_chars(name.begin() + kLaterPrefix.size(), name.end(), number);
  if (parsed.ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<DType> dtype_from_text(std::string_view name) {
  const auto* const found = std::ranges::find(kNames, name, &Names::in_onnx);
  if (found == kNames.end()) return std::nullopt;
  return dtypes()[found - kNames.begin()];
}

}  // namespace regraft::onnx
