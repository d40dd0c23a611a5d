#include "regraft/tensor.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "regraft/datum.h"
#include "regraft/error.h"
#include "regraft/tensor_blocks.h"
#include "regraft/tensor_elements.h"
#include "regraft/tensor_math.h"

namespace regraft {
namespace {

using Ints = std::vector<std::int64_t>;
using Doubles = std::vector<double>;

TEST(Tensor, HalvesRoundToNearestAndTiesToEven) {
  const auto check = [](auto decode, auto encode, unsigned infinity) {
    for (unsigned low = 0; low < infinity; ++low) {
      const double step = low == 0 ? decode(1) : decode(low) - decode(low - 1);
      const double high = low + 1 == infinity ? decode(low) + step : decode(low + 1);
      const double tie = (decode(low) + high) / 2;
      ASSERT_EQ(encode(std::nextafter(tie, 0)), low);
      ASSERT_EQ(encode(tie), low + low % 2);
      ASSERT_EQ(encode(-std::nextafter(tie, high)), 0x8000 + low + 1);
    }
    EXPECT_EQ(encode(1e300), infinity);
  };
  check(element::from_f16, element::to_f16, 0x7c00);
  check(element::from_bf16, element::to_bf16, 0x7f80);
}

TEST(Tensor, ComputingAndReadingElementsCountAsSteps) {
  const Tensor ones = Tensor::from_ints(DType::I64, {6400}, Ints(6400, 1));
  const auto steps_of = [](const auto& work) {
    const std::size_t before = tensor_steps();
    work();
    return tensor_steps() - before;
  };
  EXPECT_EQ(steps_of([&] { elementwise(Operator::Less, ones, ones); }), 100);
  EXPECT_GE(steps_of([&] { flat_elements(ones); }), 100);
  EXPECT_EQ(steps_of([&] { ones.reshaped({80, 80}).int_at(0); }), 0);
}

TEST(Tensor, TheFirstFailureInALargeTensorIsTheOneReported) {
  Doubles numbers(1'000'000, 300);
  std::fill_n(numbers.begin(), 200'000, 0);
  numbers[196'000] = 256;
  try {
    cast(Tensor::from_doubles(DType::F32, {1'000'000}, numbers), DType::U8);
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "256 does not fit in u8");
  }
}

TEST(Tensor, EveryHalfSurvivesARoundTrip) {
  for (unsigned bits = 0; bits <= UINT16_MAX; ++bits) {
    const double half = element::from_f16(bits);
    const double brain = element::from_bf16(bits);
    if (!std::isnan(half)) {
      ASSERT_EQ(element::to_f16(half), bits);
    }
    if (!std::isnan(brain)) {
      ASSERT_EQ(element::to_bf16(brain), bits);
    }
  }
  EXPECT_EQ(element::from_f16(0x3c00), 1);
  EXPECT_EQ(element::from_f16(0x0001), 0x1p-24);
  EXPECT_TRUE(std::isnan(element::from_f16(element::to_f16(std::nan("")))));
  EXPECT_TRUE(std::isnan(element::from_bf16(element::to_bf16(std::nan("")))));
}

TEST(Tensor, RoundsOnceWithTiesToEven) {
  EXPECT_EQ(round_to(DType::F16, 2049), 2048);
  EXPECT_EQ(round_to(DType::F16, 2051), 2052);
  // By way of a float this would be a tie, and go down.
  EXPECT_EQ(round_to(DType::F16, 2049 + 0x1p-30), 2050);
  EXPECT_EQ(round_to(DType::F16, 65519), 65504);
  EXPECT_TRUE(std::isinf(round_to(DType::F16, 65520)));
  EXPECT_EQ(round_to(DType::F16, 0x1p-25), 0);
  EXPECT_EQ(round_to(DType::BF16, 257), 256);
}

TEST(Tensor, PacksNarrowIntegersFromTheLowBits) {
  const Tensor nibbles = Tensor::from_ints(DType::I4, {3}, Ints{-8, 7, -1});
  EXPECT_EQ(nibbles.bytes(), "\x78\x0f");
  EXPECT_EQ(nibbles.ints(), (Ints{-8, 7, -1}));
  const Tensor crumbs = Tensor::from_ints(DType::U2, {2, 3}, Ints{0, 1, 2, 3, 2, 1});
  EXPECT_EQ(transpose(crumbs, Ints{1, 0}).ints(), (Ints{0, 3, 1, 2, 2, 1}));
}

TEST(Tensor, TakeGivesTheLastElementPastTheEnd) {
  const Tensor source = Tensor::from_ints(DType::I16, {2, 3}, Ints{0, 1, 2, 3, 4, 5});
  EXPECT_EQ(take(source, Ints{3, 0}, Ints{1, 99}, {4}).ints(), (Ints{4, 5, 1, 5}));
  EXPECT_THROW(take(source, Ints{0}, Ints{0}, {2}), Error);
}

TEST(Tensor, IntegersWrapButFloatsMustFit) {
  EXPECT_EQ(Tensor::from_ints(DType::U8, {}, Ints{257}).int_at(0), 1);
  EXPECT_EQ(Tensor::from_doubles(DType::I8, {2}, Doubles{-128.9, 127.9}).ints(), (Ints{-128, 127}));
  EXPECT_EQ(Tensor::from_doubles(DType::U64, {}, Doubles{0x1p63}).double_at(0), 0x1p63);
  EXPECT_THROW(Tensor::from_doubles(DType::I8, {}, Doubles{128}), Error);
  EXPECT_THROW(Tensor::from_doubles(DType::I64, {}, Doubles{std::nan("")}), Error);
}

TEST(Tensor, RefusesDataThatDoesNotFitTheShape) {
  EXPECT_THROW(Tensor::from_bytes(DType::F32, {2}, "1234567"), Error);
  EXPECT_THROW(Tensor::from_bytes(DType::String, {1}, "\x09\x01\x01\x01 cut off"), Error);
  EXPECT_THROW(Tensor::from_ints(DType::I64, {3}, Ints{1, 2}), Error);
  EXPECT_THROW(Tensor::borrowed(DType::U8, {-1}, ""), Error);
  EXPECT_THROW(Tensor::borrowed(DType::U8, {INT64_MAX, 0, 2}, ""), Error);
  EXPECT_THROW(Tensor::borrowed(DType::U8, {1}, "x").int_at(1), Error);
}

TEST(Tensor, LoadsDeferredElementsOnceAndOnlyWhenRead) {
  int loads = 0;
  const Tensor tensor = Tensor::deferred(DType::I32, {2, 2}, [&] {
    ++loads;
    return Tensor::from_ints(DType::I32, {4}, Ints{1, 2, 3, 4});
  });
  EXPECT_EQ(tensor.byte_size(), 16U);
  EXPECT_EQ(Datum(tensor.reshaped({4})).as_tensor().size(), 4U);
  EXPECT_EQ(loads, 0);
  EXPECT_EQ(tensor.int_at(3), 4);
  EXPECT_EQ(tensor.reshaped({4}).ints(), (Ints{1, 2, 3, 4}));
  EXPECT_EQ(loads, 1);
}

TEST(Tensor, EqualityIsOfTypeAndBits) {
  const auto scalar = [](double number) {
    return Tensor::from_doubles(DType::F32, {}, Doubles{number});
  };
  EXPECT_EQ(scalar(std::nan("")), scalar(std::nan("")));
  EXPECT_NE(scalar(0.0), scalar(-0.0));
  EXPECT_NE(scalar(1), scalar(1).reshaped({1}));
}

TEST(Tensor, HoldsStrings) {
  const std::vector<std::string> strings{"", "a", std::string("\0b", 2)};
  EXPECT_EQ(Tensor::from_strings({3}, strings).strings(), strings);
  EXPECT_THROW(Tensor::from_strings({3}, strings).doubles(), Error);
}

}  // namespace
}  // namespace regraft
