#pragma once

#include <optional>

#include "engine/analysis/lineage.h"
#include "engine/analysis/variable_views.h"
#include "engine/apply/application.h"
#include "engine/commit/stand_ins.h"
#include "regraft/buffers.h"

namespace regraft {

/// Sees that a write in place reaches the same readers after an application as before it.
class BufferKeeper {
 public:
  BufferKeeper(Application& application, Lineage& lineage, StandIns& stand_ins)
      : application_(application),
        graph_(application.graph()),
        lineage_(lineage),
        stand_ins_(stand_ins),
        is_needed_(graph_.buffers() != Buffers::Hidden) {}

  /// Puts in a copy where two values would come to share such a buffer, or throws `Skip`.
  void plan();
  /// Throws `Skip` if a new node would read or write one out of turn.
  void check_drafts() const;
  /// Takes account of an operand that a commit has linked.
  void note(UseId use) {
    if (overwritten_) overwritten_->note(use);
    if (variable_views_) variable_views_->note(use);
  }

 private:
  void keep_apart(ValueId old_value, ValueId new_value);
  void keep_snapshot(ValueId old_value, ValueId new_value);
  void put_in_copy(ValueId old_value, ValueId new_value);
  void check_reference(UseId use, ValueId new_value) const;
  void check_read(ValueId value) const;
  void check_write(ValueId value) const;

  bool is_matched(NodeId node) const;
  ValueId buffer_of(ValueId value) const;
  bool is_private(ValueId value) const;
  bool is_used_only_in_match(ValueId value) const;
  bool write_may_follow(NodeId reader) const;

  Application& application_;
  const Graph& graph_;
  Lineage& lineage_;
  StandIns& stand_ins_;
  bool is_needed_;
  /// Found for the first application.
  std::optional<OverwrittenValues> overwritten_;
  std::optional<VariableViews> variable_views_;
};

}  // namespace regraft
