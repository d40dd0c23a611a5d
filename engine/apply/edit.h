// The edits that an application has asked for and that are yet to be committed.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <variant>
#include <vector>

#include "regraft/datum.h"

namespace regraft::edit {

/// Removes the root. Its outputs have a `ReplaceValue` each.
struct Rewrite {};
/// A node that takes over the rewritten root's control edges.
struct Heir {
  NodeId node;
};
struct ReplaceValue {
  ValueId old_value;
  ValueId new_value;
};
struct ReplaceUse {
  UseId use;
  ValueId new_value;
};
struct ReplaceControl {
  ControlId edge;
  NodeId new_source;
};
struct SetAttribute {
  NodeId node;
  Symbol name;
  Datum value;
};
struct SetDevice {
  NodeId node;
  Symbol device;
};
struct SetName {
  NodeId node;
  Datum name;
};
struct Order {
  NodeId before;
  NodeId after;
};
/// A control input that a new node has if it stays, but that does not make it stay.
struct Dependency {
  NodeId source;
  NodeId draft;
  /// An anchor is dropped if the rule gives the node another control input.
  bool is_anchor = false;
};
/// A side effect of an inlined graph, which what waited for the root must wait for.
struct Effect {
  NodeId node;
};
struct Inline {
  RegionId region;
};
/// A new graph that copies `all` these nodes, and may take the place of the `members` among them.
struct Outlined {
  RegionId region;
  Datum members;
  Datum all;
};
/// A new node names a new graph or holds a copy of it, or is the result of one that inlines it.
struct Named {
  NodeId draft;
  RegionId region;
};
/// An attribute that a new node was given as `None`, and so does not inherit.
struct Decline {
  NodeId draft;
  Symbol name;
};
struct Erase {
  NodeId node;
};
struct Keep {
  NodeId node;
};

class Log {
 public:
  template <class Edit>
  void add(Edit edit) {
    constexpr std::size_t kKind = index_of<Edit>();
    if ((kinds_ & (1U << kKind)) == 0) extents_[kKind].first = edits_.size();
    edits_.emplace_back(std::move(edit));
    extents_[kKind].first = std::min(extents_[kKind].first, edits_.size() - 1);
    extents_[kKind].end = edits_.size();
    kinds_ |= 1U << kKind;
  }

  /// Visits the edits of one kind, in order.
  template <class Edit, class Visit>
  void each(const Visit& visit) const {
    if ((kinds_ & (1U << index_of<Edit>())) == 0) return;
    const auto [first, end] = extents_[index_of<Edit>()];
    for (std::size_t i = first; i < std::min(end, edits_.size()); ++i) {
      if (const Edit* const found = std::get_if<Edit>(&edits_[i])) visit(*found);
    }
  }

  /// Removes the edits of one kind, from the `first` on, that `visit` takes.
  template <class Edit, class Visit>
  void take(std::size_t first, const Visit& visit) {
    const auto is_taken = [&](const Any& edit) {
      return std::holds_alternative<Edit>(edit) && visit(std::get<Edit>(edit));
    };
    edits_.erase(std::remove_if(edits_.begin() + first, edits_.end(), is_taken), edits_.end());
    for (Extent& extent : extents_) extent.first = std::min(extent.first, first);
  }

  template <class Edit>
  bool has() const {
    bool found = false;
    each<Edit>([&](const Edit& /*edit*/) { found = true; });
    return found;
  }

  /// False if there is an edit of another kind, or there has been since the log was last empty.
  template <class... Edits>
  bool has_only() const {
    return (kinds_ & ~((1U << index_of<Edits>()) | ...)) == 0;
  }

  std::size_t size() const { return edits_.size(); }
  void truncate(std::size_t size) {
    while (edits_.size() > size) edits_.pop_back();
    if (size == 0) kinds_ = 0;
  }

 private:
  using Any = std::variant<Rewrite, Heir, ReplaceValue, ReplaceUse, ReplaceControl, SetAttribute,
                           SetDevice, SetName, Order, Dependency, Effect, Inline, Outlined, Named,
                           Decline, Erase, Keep>;

  template <class Edit, std::size_t Index = 0>
  static constexpr std::size_t index_of() {
    if constexpr (std::is_same_v<Edit, std::variant_alternative_t<Index, Any>>) {
      return Index;
    } else {
      return index_of<Edit, Index + 1>();
    }
  }

  /// Bounds the edits of one kind, so that a look for a rare one is no pass over a long log.
  struct Extent {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  std::vector<Any> edits_;
  std::array<Extent, std::variant_size_v<Any>> extents_;
  /// A bit for each kind that may be present.
  unsigned kinds_ = 0;
};

}  // namespace regraft::edit
