#pragma once

#include <cstddef>
#include <optional>

#include "regraft/datum.h"

namespace regraft {

/// A long list that is made only if all of it is needed. Its length and single elements come from
/// its source. They are no lists themselves.
class LazyList {
 public:
  virtual ~LazyList() = default;

  std::size_t size() const { return made_ ? made_->size() : count(); }
  Datum at(std::size_t index) const { return made_ ? (*made_)[index] : element(index); }
  /// Whether an element equals `item`; absent if only a walk could tell.
  std::optional<bool> holds(const Datum& item) const { return made_ ? std::nullopt : has(item); }
  /// From then on, the list does not depend on its source.
  const List& all() const { return made_ ? *made_ : made_.emplace(make()); }

 private:
  virtual std::size_t count() const = 0;
  virtual Datum element(std::size_t index) const = 0;
  virtual std::optional<bool> has(const Datum& item) const = 0;
  virtual List make() const = 0;

  mutable std::optional<List> made_;
};

}  // namespace regraft
