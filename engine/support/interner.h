#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "regraft/error.h"
#include "regraft/hash_index.h"

namespace regraft {

/// Gives equal keys one dense id. Entries never move, so reading one takes no lock.
///
/// It is meant to be a global. It starts as zeros and frees nothing, so it costs no time at
/// start-up and can be used by the constructors and destructors of other globals.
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
    if (index_ == nullptr) index_ = new HashIndex(kChunkSize);
    std::uint32_t& id =
        index_->entry(hash, [&](std::uint32_t other) { return equals((*this)[other]); });
    if (id != HashIndex::kAbsent) return id;
    if (size_ == kChunkSize * kChunks) throw Error("too many distinct names or types");
    auto& chunk = chunks_[size_ / kChunkSize];
    if (chunk == nullptr) chunk = new Chunk;
    (*chunk)[size_ % kChunkSize] = make();
    id = size_++;
    return id;
  }

 private:
  static constexpr std::uint32_t kChunkSize = 512;
  static constexpr std::uint32_t kChunks = 131072;
  using Chunk = std::array<Entry, kChunkSize>;

  std::mutex mutex_;
  HashIndex* index_ = nullptr;
  std::uint32_t size_ = 0;
  std::array<Chunk*, kChunks> chunks_{};
};

}  // namespace regraft
