#include <algorithm>
#include <array>

#include "regraft/type.h"

namespace regraft {
namespace {

struct DTypeInfo {
  std::string_view name;
  int bits;
};

// In the order of the enumeration, whose values go on past its last enumerator.
// clang-format off
constexpr std::array kDTypes = std::to_array<DTypeInfo>({
    {"?", 0}, {"bool", 8},
    {"i2", 2}, {"i4", 4}, {"i8", 8}, {"i16", 16}, {"i32", 32}, {"i64", 64},
    {"u2", 2}, {"u4", 4}, {"u8", 8}, {"u16", 16}, {"u32", 32}, {"u64", 64},
    {"f16", 16}, {"bf16", 16}, {"f32", 32}, {"f64", 64},
    {"c64", 64}, {"c128", 128}, {"string", 0},
    {"i1", 1}, {"u1", 1}, {"f4e2m1fn", 4}, {"f8e3m4", 8}, {"f8e4m3", 8}, {"f8e4m3fn", 8},
    {"f8e4m3fnuz", 8}, {"f8e4m3b11fnuz", 8}, {"f8e5m2", 8}, {"f8e5m2fnuz", 8}, {"f8e8m0fnu", 8},
    {"qi8", 8}, {"qi16", 16}, {"qi32", 32}, {"qu8", 8}, {"qu16", 16},
    {"resource", 0}, {"variant", 0}, {"token", 0},
});
// clang-format on

bool is_between(DType dtype, DType first, DType last) { return first <= dtype && dtype <= last; }

}  // namespace

std::optional<DType> find_dtype(std::string_view name) {
  const auto* const found = std::ranges::find(kDTypes, name, &DTypeInfo::name);
  if (found == kDTypes.end()) return std::nullopt;
  return static_cast<DType>(found - kDTypes.begin());
}

DType dtype_named(std::string_view name) {
  if (const auto listed = find_dtype(name)) return *listed;
  return static_cast<DType>(kDTypes.size() + Symbol(name).id());
}

std::string_view to_string(DType dtype) {
  const auto index = static_cast<std::uint32_t>(dtype);
  if (index < kDTypes.size()) return kDTypes[index].name;
  return Symbol::from_id(index - kDTypes.size()).str();
}

bool is_signed_integer(DType dtype) { return is_between(dtype, DType::I2, DType::I64); }
bool is_unsigned_integer(DType dtype) { return is_between(dtype, DType::U2, DType::U64); }
bool is_integer(DType dtype) { return is_between(dtype, DType::I2, DType::U64); }
bool is_float(DType dtype) { return is_between(dtype, DType::F16, DType::F64); }

int bit_width(DType dtype) {
  const auto index = static_cast<std::uint32_t>(dtype);
  return index < kDTypes.size() ? kDTypes[index].bits : 0;
}

}  // namespace regraft
