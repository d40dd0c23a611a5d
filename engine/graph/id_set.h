#pragma once

#include <cstdint>
#include <vector>

#include "regraft/ids.h"

namespace regraft {

/// A set of ids, in the order of insertion, whose every operation is independent of the size of
/// the graph.
template <class IdType>
class IdSet {
 public:
  bool contains(IdType id) const { return id.index() < flags_.size() && flags_[id.index()] != 0; }

  /// False if it was there already.
  bool insert(IdType id) {
    if (id.index() >= flags_.size()) make_room(id);
    if (flags_[id.index()] != 0) return false;
    flags_[id.index()] = 1;
    members_.push_back(id);
    return true;
  }

  void clear() {
    for (const IdType id : members_) flags_[id.index()] = 0;
    members_.clear();
  }

  bool empty() const { return members_.empty(); }
  std::size_t size() const { return members_.size(); }
  /// An index stays valid while the set grows, which lets it serve as its own worklist.
  IdType operator[](std::size_t index) const { return members_[index]; }
  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

 private:
  [[gnu::noinline]] void make_room(IdType id) { flags_.resize(2 * std::size_t{id.index()} + 1); }

  std::vector<std::uint8_t> flags_;
  std::vector<IdType> members_;
};

using NodeSet = IdSet<NodeId>;

}  // namespace regraft
