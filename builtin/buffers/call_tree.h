#pragma once

#include <unordered_map>
#include <vector>

#include "builtin/buffers/aliases.h"

namespace regraft::builtin {

/// The main graph, and a copy of each subgraph for every call site that leads to it. Each leaf of
/// each output in each copy has a slot.
class CallTree {
 public:
  using CopyId = Id<struct CopyTag>;
  using Slot = std::uint32_t;

  struct Copy {
    RegionId region;
    /// Both are absent for the main graph.
    CopyId parent;
    const CallSite* site = nullptr;
    Slot first_slot = 0;
  };

  /// Throws `Error`, naming the node, on recursion, on too many copies and on a bad alias.
  explicit CallTree(const Graph& graph);

  /// Each copy comes after its parent.
  IdRange<CopyId> copies() const { return {0, copies_.size()}; }
  const Copy& operator[](CopyId copy) const { return copies_[copy.index()]; }
  /// None for a graph that nothing enters.
  std::span<const CopyId> copies_of(RegionId region) const;
  const Aliases& aliases(CopyId copy) const { return layouts_.at((*this)[copy].region).aliases; }

  std::size_t slot_count() const { return slot_count_; }
  /// False for an omitted output, in a graph that nothing enters, and for a value built since.
  bool has_slots(ValueId value) const {
    return value.index() < slots_.size() && slots_[value.index()].region;
  }
  RegionId region(ValueId value) const { return slots_[value.index()].region; }
  std::size_t leaf_count(ValueId value) const { return slots_[value.index()].count; }
  /// The value's first slot, as seen from a copy of its own graph or of one that it leads to.
  Slot slot(CopyId copy, ValueId value) const;

 private:
  /// What all the copies of one graph have in common.
  struct Layout {
    Aliases aliases;
    std::size_t slot_count = 0;
    std::size_t endpoint_count = 0;
    std::vector<CopyId> copies;
    /// Whether a copy is an ancestor of the one being added.
    bool is_open = false;
  };

  /// Where a value's leaves lie within each copy of its graph.
  struct ValueSlots {
    RegionId region;
    Slot offset = 0;
    Slot count = 0;
  };

  CopyId add_copy(RegionId region, CopyId parent, const CallSite* site);
  void lay_out(RegionId region, Layout& layout);

  const Graph& graph_;
  LeafFinder leaves_;
  std::unordered_map<RegionId, Layout> layouts_;
  std::vector<ValueSlots> slots_;
  std::vector<Copy> copies_;
  std::size_t slot_count_ = 0;
  std::size_t repeated_endpoints_ = 0;
};

}  // namespace regraft::builtin
