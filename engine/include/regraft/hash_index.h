#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace regraft {

/// From hashes to the numbers of keys that the caller stores. It is one flat array, since
/// `std::unordered_map` allocates per entry. `is_key(number)` tells keys of one hash apart.
class HashIndex {
 public:
  static constexpr std::uint32_t kAbsent = UINT32_MAX;

  /// Takes `capacity` keys before it has to grow.
  explicit HashIndex(std::size_t capacity = 0) : slots_(std::bit_ceil(2 * capacity + 1)) {}

  template <class IsKey>
  std::uint32_t find(std::size_t hash, const IsKey& is_key) const {
    return slots_[locate(fold(hash), is_key)].number;
  }

  /// `kAbsent` for a new key, which is added by assigning to it. It lasts until the next call.
  template <class IsKey>
  std::uint32_t& entry(std::size_t hash, const IsKey& is_key) {
    if (4 * (size_ + 1) > 3 * slots_.size()) grow();
    Slot& slot = slots_[locate(fold(hash), is_key)];
    if (slot.number == kAbsent) {
      slot.hash = fold(hash);
      ++size_;
    }
    return slot.number;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kAbsent;
  };

  static std::uint32_t fold(std::uint64_t hash) {
    return static_cast<std::uint32_t>(hash ^ (hash >> 32U));
  }

  template <class IsKey>
  std::size_t locate(std::uint32_t hash, const IsKey& is_key) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
      const Slot slot = slots_[index];
      if (slot.number == kAbsent || (slot.hash == hash && is_key(slot.number))) return index;
    }
  }

  void grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(4 * slots_.size()))) {
      if (slot.number == kAbsent) continue;
      slots_[locate(slot.hash, [](std::uint32_t /*number*/) { return false; })] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace regraft
