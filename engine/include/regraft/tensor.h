#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/type.h"

namespace regraft {

/// An immutable constant, cheap to copy. Its bytes are dense, row-major and little-endian; types
/// narrower than a byte are packed from the low bits up, a bool takes a byte, and each string is
/// its length in four bytes and then its text.
class Tensor {
 public:
  using Shape = std::vector<std::int64_t>;

  /// Each of these throws `Error` if the data does not fit the shape.
  static Tensor from_bytes(DType dtype, Shape shape, std::string bytes);
  /// Rounds to `dtype`. Integer types truncate toward zero.
  static Tensor from_doubles(DType dtype, Shape shape, std::span<const double> elements);
  /// Narrower integer types wrap around.
  static Tensor from_ints(DType dtype, Shape shape, std::span<const std::int64_t> elements);
  static Tensor from_strings(Shape shape, std::span<const std::string> elements);
  /// Borrows bytes that outlive it, such as part of a mapped file, without touching them.
  static Tensor borrowed(DType dtype, Shape shape, std::string_view bytes);
  /// Calls `load` when the elements are first needed.
  static Tensor deferred(DType dtype, Shape shape, std::function<Tensor()> load);

  DType dtype() const;
  const Shape& shape() const;
  Type type() const;
  /// The number of elements.
  std::size_t size() const;
  /// The size of `bytes()`, without loading them; 0 for strings.
  std::size_t byte_size() const;
  std::string_view bytes() const;

  /// Whether `double_at` and `int_at` can read this element type: bool, an integer or a float.
  bool is_numeric() const;
  double double_at(std::size_t index) const;
  /// A u64 keeps its bits.
  std::int64_t int_at(std::size_t index) const;
  std::vector<double> doubles() const;
  std::vector<std::int64_t> ints() const;
  std::vector<std::string> strings() const;

  /// The same elements in another shape of the same size.
  Tensor reshaped(Shape shape) const;
  /// The same tensor, fit to be kept for long, as a graph does with its constants. Once some
  /// megabytes of these are in memory, the bytes of further ones lie in a temporary file.
  Tensor stored() const;

  /// The same type and the same bits.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  struct Storage;
  explicit Tensor(std::shared_ptr<const Storage> storage) : storage_(std::move(storage)) {}
  friend class Datum;

  std::shared_ptr<const Storage> storage_;
};

/// The number of elements of a shape. Throws `Error` on a negative dim or overflow.
std::size_t element_count(std::span<const std::int64_t> shape);

/// The nearest value of a floating-point element type; other types leave `number` as it is.
double round_to(DType dtype, double number);

}  // namespace regraft
