#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "regraft/symbol.h"

namespace regraft {

/// An element type. The enumeration is open: `dtype_named` gives any other name a value too.
enum class DType : std::uint32_t {
  // clang-format off
  Unknown, Bool,
  I2, I4, I8, I16, I32, I64,
  U2, U4, U8, U16, U32, U64,
  F16, BF16, F32, F64,
  C64, C128, String,
  // clang-format on
};

/// The element type that rules spell `name`: "bool", "i32", "bf16", "f8e4m3fn", "resource".
DType dtype_named(std::string_view name);
/// As `dtype_named`, but only for the names that the rule language reserves.
std::optional<DType> find_dtype(std::string_view name);
std::string_view to_string(DType dtype);

bool is_signed_integer(DType dtype);
bool is_unsigned_integer(DType dtype);
bool is_integer(DType dtype);
/// True for f16, bf16, f32 and f64.
bool is_float(DType dtype);
/// Bits that one element takes in a tensor's bytes; 0 if it has no fixed size that we know.
int bit_width(DType dtype);

/// One dimension of a shape.
class Dim {
 public:
  /// An unknown size.
  constexpr Dim() = default;
  /// A static size; a negative one is unknown.
  constexpr Dim(std::int64_t size)  // NOLINT(google-explicit-constructor): a size is a dim.
      : kind_(size < 0 ? Kind::Unknown : Kind::Static), number_(size < 0 ? 0 : size) {}
  /// A dynamic size that is the same wherever this name stands.
  static Dim named(Symbol name) { return {Kind::Named, name.id()}; }
  /// A dynamic size of at most `bound`.
  static Dim bounded(std::int64_t bound) { return {Kind::Bounded, bound}; }

  bool is_static() const { return kind_ == Kind::Static; }
  bool is_named() const { return kind_ == Kind::Named; }
  bool is_bounded() const { return kind_ == Kind::Bounded; }
  bool is_unknown() const { return kind_ == Kind::Unknown; }

  /// The static size, or the bound.
  std::int64_t size() const { return number_; }
  Symbol name() const { return Symbol::from_id(static_cast<std::uint32_t>(number_)); }

  /// Equality of descriptions: two unknown dims are `==`, though their sizes may differ.
  friend bool operator==(Dim, Dim) = default;

 private:
  enum class Kind : std::uint8_t { Unknown, Static, Named, Bounded };
  constexpr Dim(Kind kind, std::int64_t number) : kind_(kind), number_(number) {}

  Kind kind_ = Kind::Unknown;
  std::int64_t number_ = 0;
};

/// What is known of a value's type. Types are interned, so they are cheap to copy and compare.
class Type {
 public:
  /// Nothing is known.
  constexpr Type() = default;

  /// `layout` is the format's own text for a memory layout; empty is the default one.
  static Type tensor(DType dtype, std::span<const Dim> dims, Symbol layout = {});
  static Type tensor(DType dtype, std::span<const std::int64_t> sizes);
  static Type scalar(DType dtype);
  static Type unranked(DType dtype);
  static Type tuple(std::span<const Type> elements);
  /// Any other kind that a format has, such as a sequence, a map or a mutable buffer.
  static Type container(Symbol name, std::span<const Type> elements);

  bool is_unknown() const { return id_ == 0; }
  bool is_tensor() const;
  bool is_tuple() const;
  /// Empty unless this was made by `container`.
  Symbol container_name() const;

  DType dtype() const;
  bool has_rank() const;
  /// Whether this is a tensor all of whose dims are static.
  bool is_static() const;
  /// Empty if the rank is unknown.
  std::span<const Dim> dims() const;
  Symbol layout() const;
  std::span<const Type> elements() const;

  std::uint32_t id() const { return id_; }
  static Type from_id(std::uint32_t id) {
    Type type;
    type.id_ = id;
    return type;
  }

  /// Equality of descriptions, as for `Dim`.
  friend bool operator==(Type, Type) = default;

 private:
  std::uint32_t id_ = 0;
};

/// Whether no value can have both types.
bool provably_different(Type a, Type b);

/// As rules spell it: `f32[2, "batch", None]`.
std::string to_string(Type type);
std::string to_string(Dim dim);

}  // namespace regraft
