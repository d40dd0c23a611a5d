#include "regraft/hash_index.h"

#include <gtest/gtest.h>

namespace regraft {
namespace {

TEST(HashIndex, KeepsKeysOfOneHashApartAsItGrows) {
  constexpr std::uint32_t kCount = 300;
  const auto is = [](std::uint32_t key) { return [key](std::uint32_t n) { return n == key; }; };
  HashIndex index;
  for (std::uint32_t key = 0; key < kCount; ++key) {
    ASSERT_EQ(index.find(key % 7, is(key)), HashIndex::kAbsent);
    index.entry(key % 7, is(key)) = key;
  }
  for (std::uint32_t key = 0; key < kCount; ++key) {
    EXPECT_EQ(index.find(key % 7, is(key)), key);
    EXPECT_EQ(index.entry(key % 7, is(key)), key);
  }
}

}  // namespace
}  // namespace regraft
