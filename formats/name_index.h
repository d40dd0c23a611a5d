#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace regraft {

/// Numbers names in the order of insertion, without an allocation for each. They must outlive it.
class NameIndex {
 public:
  /// Takes `capacity` names before it has to grow.
  explicit NameIndex(std::size_t capacity = 0) : slots_(std::bit_ceil(2 * capacity + 1)) {
    names_.reserve(capacity);
  }

  /// False if the name was there already.
  bool insert(std::string_view name) {
    if (2 * names_.size() >= slots_.size() - 1) grow();
    const std::uint32_t hash = hash_of(name);
    Slot& slot = slots_[locate(name, hash)];
    if (slot.number != kFree) return false;
    slot = {hash, static_cast<std::uint32_t>(names_.size())};
    names_.push_back(name);
    return true;
  }

  std::optional<std::uint32_t> find(std::string_view name) const {
    const std::uint32_t number = slots_[locate(name, hash_of(name))].number;
    if (number == kFree) return std::nullopt;
    return number;
  }

  const std::vector<std::string_view>& names() const { return names_; }

 private:
  static constexpr std::uint32_t kFree = UINT32_MAX;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kFree;
  };

  static std::uint32_t hash_of(std::string_view name) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
  }

  std::size_t locate(std::string_view name, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t index = hash & mask;; index = (index + 1) & mask) {
      const Slot slot = slots_[index];
      if (slot.number == kFree || (slot.hash == hash && names_[slot.number] == name)) return index;
    }
  }

  void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
    const std::size_t mask = slots_.size() - 1;
    for (const Slot slot : old) {
      if (slot.number == kFree) continue;
      std::size_t index = slot.hash & mask;
      while (slots_[index].number != kFree) index = (index + 1) & mask;
      slots_[index] = slot;
    }
  }

  std::vector<Slot> slots_;
  std::vector<std::string_view> names_;
};

}  // namespace regraft
