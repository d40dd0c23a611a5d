#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "regraft/tensor.h"
#include "tools/refute/choices.h"
#include "tools/refute/vocabulary.h"

namespace regraft::refute {

/// The sizes, element types and numbers of one trial. They repeat far more often than independent
/// draws would, because a wrong rule mostly needs two things to coincide before it fires.
class Palette {
 public:
  Palette(Chooser& chooser, const Vocabulary& words);

  Chooser& chooser() const { return chooser_; }
  const Vocabulary& words() const { return words_; }
  /// The element type that values have unless an op asks for another.
  DType theme() const { return theme_; }
  /// One of `allowed`, unless that is empty.
  DType dtype(std::span<const DType> allowed = {});
  std::int64_t dim();
  Tensor::Shape shape(std::optional<std::int64_t> rank = {});
  /// Throws `Skip` unless the type is static, numeric and small.
  Tensor tensor(Type type);
  /// The same, except that now and then one integer is a number that the rule mentions.
  Tensor tinted(const Tensor& tensor);

 private:
  enum class Numbers : std::uint8_t { Small, Positive, Fractions, Mentioned, Extreme };

  double real(Numbers numbers);
  std::int64_t integer(Numbers numbers, DType dtype);

  Chooser& chooser_;
  const Vocabulary& words_;
  DType theme_ = DType::F32;
  std::vector<std::int64_t> sizes_;
  std::vector<Tensor::Shape> shapes_;
};

/// The sizes of a static type that is small enough for a trial. Throws `Skip` for any other.
Tensor::Shape small_shape(Type type);

}  // namespace regraft::refute
