#pragma once

#include <span>
#include <utility>
#include <vector>

#include "engine/program/program.h"

namespace regraft {

/// A rule's slots, with a trail that lets the matcher take bindings back.
class Bindings {
 public:
  /// Makes every slot unbound.
  void reset(std::size_t slot_count) {
    undo(0);
    if (slot_count > values_.size()) {
      values_.resize(slot_count);
      bound_.resize(slot_count);
    }
  }

  /// A slot can be bound to `None`, so its value does not tell.
  bool is_bound(Slot slot) const { return bound_[slot] != 0; }
  const Datum& operator[](Slot slot) const { return values_[slot]; }
  std::span<Datum> frame() { return values_; }

  void bind(Slot slot, const Datum& value) {
    if (!is_bound(slot)) return bind_free(slot, value);
    shadowed_.push_back(std::exchange(values_[slot], value));
    trail_.push_back({slot, true});
  }
  /// For a slot that is not bound.
  void bind_free(Slot slot, const Datum& value) {
    trail_.push_back({slot, false});
    values_[slot] = value;
    bound_[slot] = 1;
  }

  std::size_t mark() const { return trail_.size(); }
  void undo(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) {
      const auto [slot, was_bound] = trail_.back();
      if (was_bound) {
        values_[slot] = std::move(shadowed_.back());
        shadowed_.pop_back();
      } else {
        values_[slot] = Datum();
        bound_[slot] = 0;
      }
    }
  }

 private:
  struct Change {
    Slot slot;
    bool was_bound;
  };

  List values_;
  std::vector<std::uint8_t> bound_;
  std::vector<Change> trail_;
  List shadowed_;
};

}  // namespace regraft
