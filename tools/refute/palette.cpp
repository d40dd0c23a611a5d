#include "tools/refute/palette.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>

#include "regraft/error.h"

namespace regraft::refute {
namespace {

// In each list the simplest comes first, and repeats are weights.
constexpr std::array kUsualTypes = {DType::F32, DType::F32, DType::F32, DType::F32, DType::F32,
                                    DType::F32, DType::F32, DType::F32, DType::I32, DType::I32,
                                    DType::I32, DType::I64, DType::I64, DType::F64, DType::F64,
                                    DType::F16, DType::I8,  DType::U8,  DType::U32, DType::Bool,
                                    DType::I16, DType::U16, DType::U64, DType::BF16};
constexpr auto kRanks = std::to_array<std::int64_t>({0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4});
constexpr auto kSizes = std::to_array<std::int64_t>({1, 2, 2, 3, 3, 4, 4, 5, 6});
constexpr auto kSmallIntegers =
    std::to_array<std::int64_t>({1, 2, 0, -1, 3, -2, 4, -3, 5, 8, -4, 7, 6, 16, -8, -7});
constexpr std::array kSmallReals = {1.0,  2.0,  0.0, -1.0, 0.5,  3.0,
                                    -2.0, -0.5, 1.5, -3.0, 0.25, 6.0};
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::array kExtremeReals = {0.0,
                                      100.0,
                                      -100.0,
                                      1e-3,
                                      1e-6,
                                      1e5,
                                      -1e5,
                                      kInfinity,
                                      -kInfinity,
                                      -0.0,
                                      std::numeric_limits<double>::quiet_NaN()};

/// One beyond the usual sizes: if the rule mentions such a number, then that or the next.
std::int64_t long_size(Chooser& chooser, const Vocabulary& words) {
  constexpr double kLongest = 1024;
  constexpr auto kLongSizes = std::to_array<std::int64_t>({8, 7, 9, 12, 16});
  std::vector<std::int64_t> sizes;
  for (const double number : words.numbers) {
    if (number < static_cast<double>(kSizes.back()) || !(number <= kLongest)) continue;
    sizes.insert(sizes.end(), {std::llround(number), std::llround(number) + 1});
  }
  return sizes.empty() ? chooser.pick(kLongSizes) : chooser.pick(sizes);
}

}  // namespace

Tensor::Shape small_shape(Type type) {
  constexpr std::size_t kMostElements = 1 << 13;
  if (!type.is_static()) throw Skip("the shape of a value is not known");
  Tensor::Shape shape;
  for (const Dim dim : type.dims()) shape.push_back(dim.size());
  if (element_count(shape) > kMostElements) throw Skip("a value is too large");
  return shape;
}

Palette::Palette(Chooser& chooser, const Vocabulary& words) : chooser_(chooser), words_(words) {
  chooser_.turn_to({.role = Symbol("element type")});
  const bool is_mentioned = !words.dtypes.empty() && !chooser_.chance(3);
  theme_ = is_mentioned ? chooser_.pick(words.dtypes) : chooser_.pick(kUsualTypes);

  enum Sizes : std::uint8_t { kAny, kOne, kTwo, kWithOnes, kWithZeros, kWithLong };
  chooser_.turn_to({.role = Symbol("sizes")});
  const auto a_size = [&] { return 2 + static_cast<std::int64_t>(chooser_.below(4)); };
  switch (chooser_.pick(std::array{kAny, kAny, kAny, kOne, kOne, kOne, kTwo, kTwo, kWithOnes,
                                   kWithOnes, kWithZeros, kWithLong})) {
    case kAny: sizes_.assign(kSizes.begin(), kSizes.end()); break;
    case kOne: sizes_ = {a_size()}; break;
    case kTwo: sizes_ = {a_size(), a_size()}; break;
    case kWithOnes: sizes_ = {1, a_size()}; break;
    case kWithZeros: sizes_ = {1, 2, 3, 0}; break;
    case kWithLong: sizes_ = {1, 2, a_size(), long_size(chooser_, words)}; break;
  }
}

DType Palette::dtype(std::span<const DType> allowed) {
  const auto fits = [&](DType dtype) {
    return allowed.empty() || std::ranges::count(allowed, dtype) > 0;
  };
  if (!chooser_.chance(2) && fits(theme_)) return theme_;
  std::vector<DType> options;
  if (!chooser_.chance(2)) std::ranges::copy_if(words_.dtypes, std::back_inserter(options), fits);
  if (options.empty()) std::ranges::copy_if(kUsualTypes, std::back_inserter(options), fits);
  return options.empty() ? chooser_.pick(allowed) : chooser_.pick(options);
}

std::int64_t Palette::dim() { return chooser_.pick(sizes_); }

Tensor::Shape Palette::shape(std::optional<std::int64_t> rank) {
  constexpr std::size_t kOddsOfRankFive = 40;
  if (!rank) {
    if (!shapes_.empty() && chooser_.chance(3)) return chooser_.pick(shapes_);
    rank = chooser_.pick(kRanks);
    if (chooser_.chance(kOddsOfRankFive)) rank = kRanks.back() + 1;
  }
  Tensor::Shape shape(std::max<std::int64_t>(*rank, 0));
  std::ranges::generate(shape, [&] { return dim(); });
  return shapes_.emplace_back(shape);
}

Tensor Palette::tensor(Type type) {
  using enum Numbers;
  const Tensor::Shape shape = small_shape(type);
  const DType dtype = type.dtype();
  const Numbers numbers =
      chooser_.pick(std::array{Small, Small, Small, Positive, Fractions, Mentioned, Extreme});
  const bool is_splat = chooser_.chance(5);
  const auto elements = [&](auto draw) {
    std::vector<decltype(draw())> all(element_count(shape));
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = is_splat && i > 0 ? all[0] : draw();
    return all;
  };
  if (is_float(dtype)) {
    return Tensor::from_doubles(dtype, shape, elements([&] { return real(numbers); }));
  }
  if (!is_integer(dtype) && dtype != DType::Bool) throw Skip("a constant is not numeric");
  return Tensor::from_ints(dtype, shape, elements([&] { return integer(numbers, dtype); }));
}

Tensor Palette::tinted(const Tensor& tensor) {
  constexpr std::size_t kOdds = 8;
  const bool can_be = is_integer(tensor.dtype()) && tensor.size() > 0 && !words_.numbers.empty();
  if (!can_be || !chooser_.chance(kOdds)) return tensor;
  std::vector<std::int64_t> numbers = tensor.ints();
  const std::size_t place = chooser_.below(numbers.size());
  numbers[place] = integer(Numbers::Mentioned, tensor.dtype());
  return Tensor::from_ints(tensor.dtype(), tensor.shape(), numbers);
}

double Palette::real(Numbers numbers) {
  constexpr std::size_t kSteps = 8;
  switch (numbers) {
    case Numbers::Positive: return 1 + static_cast<double>(chooser_.below(kSteps)) / 2;
    case Numbers::Fractions: return 1 - static_cast<double>(chooser_.below(kSteps)) / kSteps;
    case Numbers::Mentioned:
      if (words_.numbers.empty()) break;
      {
        const double mentioned = chooser_.pick(words_.numbers);
        return chooser_.pick(
            std::array{mentioned, mentioned, mentioned, -mentioned, mentioned + 1, mentioned - 1});
      }
    case Numbers::Extreme:
      if (chooser_.chance(2)) return chooser_.pick(kExtremeReals);
      break;
    case Numbers::Small: break;
  }
  return chooser_.pick(kSmallReals);
}

std::int64_t Palette::integer(Numbers numbers, DType dtype) {
  if (dtype == DType::Bool) return static_cast<std::int64_t>(chooser_.below(2));
  const int bits = bit_width(dtype);
  const auto largest = static_cast<std::int64_t>((std::uint64_t{1} << (bits - 1)) - 1);
  if (numbers == Numbers::Extreme && chooser_.chance(2)) {
    const auto power = static_cast<std::int64_t>(std::uint64_t{1} << chooser_.below(bits));
    return chooser_.pick(std::to_array<std::int64_t>({power, bits, largest, -largest - 1, -1}));
  }
  if (numbers == Numbers::Mentioned) {
    const double mentioned = real(numbers);
    if (std::abs(mentioned) < static_cast<double>(largest)) return std::llround(mentioned);
  }
  const std::int64_t small = chooser_.pick(kSmallIntegers);
  if (numbers == Numbers::Positive || numbers == Numbers::Fractions) {
    return std::max<std::int64_t>(std::abs(small), 1);
  }
  return is_unsigned_integer(dtype) ? std::abs(small) : small;
}

}  // namespace regraft::refute
