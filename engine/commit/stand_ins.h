#pragma once

#include <map>
#include <utility>

#include "regraft/ids.h"

namespace regraft {

/// The nodes that a commit puts between a rule's new value and the users of the old one: a copy, or
/// an identity that has control inputs.
class StandIns {
 public:
  /// What is to take the place of `old_value`: `new_value`, unless something stands in for that.
  ValueId of(ValueId old_value, ValueId new_value) const {
    if (values_.empty()) return new_value;
    const auto found = values_.find({old_value, new_value});
    return found == values_.end() ? new_value : found->second;
  }
  void add(ValueId old_value, ValueId new_value, ValueId stand_in) {
    values_[{old_value, new_value}] = stand_in;
  }
  void clear() { values_.clear(); }

 private:
  std::map<std::pair<ValueId, ValueId>, ValueId> values_;
};

}  // namespace regraft
