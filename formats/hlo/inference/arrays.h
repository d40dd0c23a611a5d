// Element types and dimensions, as XLA classes and combines them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "regraft/type.h"

namespace regraft::hlo {

using Ints = std::vector<std::int64_t>;
using Dims = std::vector<Dim>;

/// A set of the kinds below.
using Elements = unsigned;
inline constexpr Elements kPred = 1;
inline constexpr Elements kSigned = 2;
inline constexpr Elements kUnsigned = 4;
inline constexpr Elements kFloat = 8;
inline constexpr Elements kComplex = 16;
inline constexpr Elements kInteger = kSigned | kUnsigned;
inline constexpr Elements kInexact = kFloat | kComplex;
inline constexpr Elements kNumber = kInteger | kInexact;
inline constexpr Elements kAnyElement = kPred | kNumber;

/// An element type that we do not know may be of any kind.
bool is_among(DType dtype, Elements kinds);
bool is_complex(DType dtype);
/// The type of a complex number's parts; any other type is its own.
DType real_part(DType dtype);
/// The complex type with such parts, which are f32 or f64.
DType complex_of(DType part);
DType more_precise(DType a, DType b);

Type token_type();
/// Neither a tuple, a token nor a buffer.
bool is_array(Type type);
/// Whether HLO can spell the type.
bool is_complete(Type type);
/// Whether it has a `?` anywhere.
bool is_unbounded(Type type);
/// A single type as itself, and any other number as a tuple.
Type one_or_tuple(std::span<const Type> types);
Dims dims_of(Type type);
/// With bounds for sizes; absent if a dim is unbounded.
std::optional<std::int64_t> count_elements(Type type);

/// Whether it is static or bounded.
inline bool has_size(Dim dim) { return dim.is_static() || dim.is_bounded(); }
/// XLA takes a bound for a size, and `?` for any.
inline bool may_be_equal(Dim a, Dim b) {
  return !has_size(a) || !has_size(b) || a.size() == b.size();
}
/// Whether `size` elements fit.
inline bool holds(Dim dim, std::int64_t size) {
  return size >= 0 && (!has_size(dim) || size <= dim.size());
}
/// What is known of a dim that is both.
Dim merge(Dim a, Dim b);
/// A dim of this size that is as dynamic as `dim`.
Dim resized(Dim dim, std::int64_t size);

inline bool is_below(std::int64_t index, std::size_t limit) {
  return index >= 0 && static_cast<std::size_t>(index) < limit;
}
bool contains(const Ints& list, std::size_t index);
// These two throw `Error` on overflow.
std::int64_t plus(std::int64_t a, std::int64_t b);
std::int64_t times(std::int64_t a, std::int64_t b);

}  // namespace regraft::hlo
