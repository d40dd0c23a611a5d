#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "regraft/ids.h"

namespace regraft::builtin {

/// From hashes to nodes, in one flat array, since `std::unordered_map` allocates per entry.
/// Two hashes may share an entry, so the caller still compares what it finds.
class NodeTable {
 public:
  explicit NodeTable(std::size_t expected) : slots_(std::bit_ceil(2 * expected + 8)) {}

  /// Absent for a new hash. The reference lasts until the next call.
  NodeId& operator[](std::size_t hash) {
    if (4 * size_ >= 3 * slots_.size()) grow();
    Slot& slot = slot_for(static_cast<std::uint32_t>(hash));
    if (!slot.node) ++size_;
    slot.hash = static_cast<std::uint32_t>(hash);
    return slot.node;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    NodeId node;
  };

  Slot& slot_for(std::uint32_t hash) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t index = hash & mask;
    while (slots_[index].node && slots_[index].hash != hash) index = (index + 1) & mask;
    return slots_[index];
  }

  void grow() {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.node) slot_for(slot.hash) = slot;
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace regraft::builtin
