// The edits that an application has asked for and that are yet to be committed.
#pragma once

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
    edits_.emplace_back(std::move(edit));
    kinds_ |= 1U << edits_.back().index();
  }

  /// Visits the edits of one kind, in order.
  template <class Edit, class Visit>
  void each(const Visit& visit) const {
    if ((kinds_ & (1U << index_of<Edit>())) == 0) return;
    for (const Any& edit : edits_) {
      if (const Edit* const found = std::get_if<Edit>(&edit)) visit(*found);
    }
  }

  template <class Edit>
  bool has() const {
    bool found = false;
    each<Edit>([&](const Edit& /*edit*/) { found = true; });
    return found;
  }

  std::size_t size() const { return edits_.size(); }
  void truncate(std::size_t size) {
    edits_.resize(size);
    if (size == 0) kinds_ = 0;
  }

 private:
  using Any =
      std::variant<Rewrite, Heir, ReplaceValue, ReplaceUse, ReplaceControl, SetAttribute, SetDevice,
                   SetName, Order, Dependency, Effect, Inline, Decline, Erase, Keep>;

  template <class Edit, std::size_t Index = 0>
  static constexpr std::size_t index_of() {
    if constexpr (std::is_same_v<Edit, std::variant_alternative_t<Index, Any>>) {
      return Index;
    } else {
      return index_of<Edit, Index + 1>();
    }
  }

  std::vector<Any> edits_;
  /// A bit for each kind that may be present.
  unsigned kinds_ = 0;
};

}  // namespace regraft::edit
