#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "regraft/error.h"

namespace regraft {

/// Gives equal keys one dense id. Entries never move, so reading one takes no lock.
template <class Entry>
class Interner {
 public:
  const Entry& operator[](std::uint32_t id) const {
    return (*chunks_[id / kChunkSize])[id % kChunkSize];
  }

  /// The id of the entry that `equals` accepts; `make` gives that entry if it is new.
  template <class Equals, class Make>
  std::uint32_t intern(std::size_t hash, const Equals& equals, const Make& make) {
    const std::scoped_lock lock(mutex_);
    if (2 * std::size_t{size_} >= slots_.size()) grow();
    const auto short_hash = static_cast<std::uint32_t>(hash ^ (hash >> 32U));
    std::size_t index = short_hash & (slots_.size() - 1);
    for (; slots_[index].id != kFree; index = (index + 1) & (slots_.size() - 1)) {
      const Slot slot = slots_[index];
      if (slot.hash == short_hash && equals((*this)[slot.id])) return slot.id;
    }
    if (size_ == kChunkSize * kChunks) throw Error("too many distinct names or types");
    auto& chunk = chunks_[size_ / kChunkSize];
    if (!chunk) chunk = std::make_unique<Chunk>();
    (*chunk)[size_ % kChunkSize] = make();
    slots_[index] = {short_hash, size_};
    return size_++;
  }

 private:
  static constexpr std::uint32_t kChunkSize = 1024;
  static constexpr std::uint32_t kChunks = 65536;
  static constexpr std::uint32_t kFree = UINT32_MAX;
  using Chunk = std::array<Entry, kChunkSize>;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t id = kFree;
  };

  void grow() {
    std::vector<Slot> larger(slots_.empty() ? kChunkSize : 2 * slots_.size());
    for (const Slot slot : slots_) {
      if (slot.id == kFree) continue;
      std::size_t index = slot.hash & (larger.size() - 1);
      while (larger[index].id != kFree) index = (index + 1) & (larger.size() - 1);
      larger[index] = slot;
    }
    slots_ = std::move(larger);
  }

  std::mutex mutex_;
  std::vector<Slot> slots_;
  std::uint32_t size_ = 0;
  std::array<std::unique_ptr<Chunk>, kChunks> chunks_;
};

}  // namespace regraft
