#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "regraft/hash_index.h"

namespace regraft {

/// Numbers names in the order of insertion, without an allocation for each. They must outlive it.
class NameIndex {
 public:
  /// Takes `capacity` names before it has to grow.
  explicit NameIndex(std::size_t capacity = 0) : index_(capacity) { names_.reserve(capacity); }

  /// False if the name was there already.
  bool insert(std::string_view name) {
    std::uint32_t& number =
        index_.entry(Hash()(name), [&](std::uint32_t other) { return names_[other] == name; });
    if (number != HashIndex::kAbsent) return false;
    names_.push_back(name);
    number = static_cast<std::uint32_t>(names_.size() - 1);
    return true;
  }

  std::optional<std::uint32_t> find(std::string_view name) const {
    const std::uint32_t number =
        index_.find(Hash()(name), [&](std::uint32_t other) { return names_[other] == name; });
    if (number == HashIndex::kAbsent) return std::nullopt;
    return number;
  }

  const std::vector<std::string_view>& names() const { return names_; }

 private:
  using Hash = std::hash<std::string_view>;

  HashIndex index_;
  std::vector<std::string_view> names_;
};

}  // namespace regraft
