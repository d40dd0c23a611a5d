#pragma once

// GCC 12 wrongly reports that moving a small vector reads past its inline storage.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif
#include <boost/container/small_vector.hpp>
#pragma GCC diagnostic pop

#include <cstdint>
#include <string_view>
#include <vector>

#include "regraft/ids.h"
#include "regraft/type.h"

namespace regraft::onnx {

/// Dynamic dims are taken to be below this, as exporters do when they cast a shape to int32 or end
/// a slice there.
inline constexpr std::int64_t kDimLimit = INT32_MAX;

/// A dim, or an integer computed from dims: a number, a formula over dynamic dims, or unknown.
/// Arithmetic on an unknown, and arithmetic that overflows, gives an unknown.
class Extent {
 public:
  /// Unknown.
  Extent() = default;
  Extent(std::int64_t number)  // NOLINT(google-explicit-constructor): formulas read better.
      : number_(number), is_number_(true) {}
  /// `is_size` promises that the formula of that name is not negative.
  Extent(Symbol name, bool is_size) : name_(name), is_size_(is_size) {}

  /// A dim of the value. One that has no name is named after its place, so that it equals itself.
  static Extent of(Dim dim, ValueId value, std::size_t axis);

  bool is_known() const { return is_number_ || !name_.empty(); }
  bool is_number() const { return is_number_; }
  std::int64_t number() const { return number_; }
  /// Empty for a number and for an unknown.
  Symbol name() const { return name_; }
  Dim dim() const;

  // Each of these is true only if it holds for every size of the dynamic dims.
  bool is(Extent other) const {
    return is_known() && is_number_ == other.is_number_ && number_ == other.number_ &&
           name_ == other.name_;
  }
  bool is_non_negative() const;
  bool is_at_most(Extent other) const;
  bool is_below(Extent other) const;
  /// Whether this is 0 whenever `other` is.
  bool vanishes_with(Extent other) const;

  /// Equality of descriptions, as for `Dim`.
  friend bool operator==(Extent, Extent) = default;

 private:
  std::int64_t number_ = 0;
  Symbol name_;
  bool is_number_ = false;
  bool is_size_ = false;
};

using Extents = boost::container::small_vector<Extent, 6>;

Extent operator+(Extent a, Extent b);
Extent operator-(Extent a, Extent b);
Extent operator*(Extent a, Extent b);
/// These two take a divisor that is not negative.
Extent floor_divide(Extent a, Extent b);
Extent ceil_divide(Extent a, Extent b);
Extent minimum(Extent a, Extent b);
Extent maximum(Extent a, Extent b);
Extent product(const Extents& factors);
/// Dims that must each be 0 for `size` to be 0: itself, or those that it adds up.
std::vector<Symbol> vanishing_dims(Extent size);

/// The size of two dims broadcast together, given that they can be.
Extent broadcast(Extent a, Extent b);
/// The more telling of two sizes that an op requires to be equal.
Extent unify(Extent a, Extent b);
/// `size`, or `fallback` where that is 0.
Extent nonzero_or(Extent size, Extent fallback);
/// A size of which nothing is known but that `function` gives it for these arguments.
Extent opaque_size(std::string_view function, Extent a, Extent b);

}  // namespace regraft::onnx
