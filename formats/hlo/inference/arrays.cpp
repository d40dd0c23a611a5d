#include "formats/hlo/inference/arrays.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "engine/data/arithmetic.h"

namespace regraft::hlo {

bool is_among(DType dtype, Elements kinds) {
  if (dtype == DType::Bool) return (kinds & kPred) != 0;
  if (dtype == DType::BF16) return (kinds & kFloat) != 0;
  switch (to_string(dtype).front()) {
    case 'i': return (kinds & kSigned) != 0;
    case 'u': return (kinds & kUnsigned) != 0;
    case 'f': return (kinds & kFloat) != 0;
    case 'c': return (kinds & kComplex) != 0;
    default: return true;
  }
}

bool is_complex(DType dtype) { return dtype == DType::C64 || dtype == DType::C128; }

DType real_part(DType dtype) {
  if (!is_complex(dtype)) return dtype;
  return dtype == DType::C64 ? DType::F32 : DType::F64;
}

DType complex_of(DType part) { return part == DType::F32 ? DType::C64 : DType::C128; }

DType more_precise(DType a, DType b) {
  if (a == b) return a;
  const auto precision = [](DType dtype) {
    return std::tuple(is_complex(dtype), is_among(dtype, kInexact), dtype != DType::Bool,
                      bit_width(dtype), dtype == DType::BF16, is_signed_integer(dtype));
  };
  return std::ranges::max(a, b, {}, precision);
}

Type token_type() {
  static const Type token = Type::scalar(dtype_named("token"));
  return token;
}

bool is_array(Type type) { return type.has_rank() && type.dtype() != token_type().dtype(); }

bool is_complete(Type type) {
  if (!type.is_tensor()) {
    if (type.is_unknown()) return false;
    constexpr std::size_t kFew = 16;
    if (type.elements().size() <= kFew) return std::ranges::all_of(type.elements(), is_complete);
    // Each reader of a wide tuple asks again.
    thread_local std::unordered_map<std::uint32_t, bool> verdicts;
    if (const auto known = verdicts.find(type.id()); known != verdicts.end()) return known->second;
    const bool verdict = std::ranges::all_of(type.elements(), is_complete);
    return verdicts[type.id()] = verdict;
  }
  return type.has_rank() && type.dtype() != DType::Unknown && type.dtype() != DType::String;
}

bool is_unbounded(Type type) {
  return !std::ranges::all_of(type.dims(), has_size) ||
         std::ranges::any_of(type.elements(), is_unbounded);
}

Type one_or_tuple(std::span<const Type> types) {
  return types.size() == 1 ? types.front() : Type::tuple(types);
}

Dims dims_of(Type type) { return {type.dims().begin(), type.dims().end()}; }

std::optional<std::int64_t> count_elements(Type type) {
  if (is_unbounded(type)) return std::nullopt;
  std::int64_t count = 1;
  for (const Dim dim : type.dims()) count = times(count, dim.size());
  return count;
}

Dim merge(Dim a, Dim b) { return b.is_bounded() || (!has_size(a) && has_size(b)) ? b : a; }

Dim resized(Dim dim, std::int64_t size) {
  if (!has_size(dim)) return {};
  return dim.is_bounded() ? Dim::bounded(size) : Dim(size);
}

bool contains(const Ints& list, std::size_t index) {
  return std::ranges::find(list, static_cast<std::int64_t>(index)) != list.end();
}

std::int64_t plus(std::int64_t a, std::int64_t b) { return int_arithmetic(Operator::Add, a, b); }

std::int64_t times(std::int64_t a, std::int64_t b) {
  return int_arithmetic(Operator::Multiply, a, b);
}

}  // namespace regraft::hlo
