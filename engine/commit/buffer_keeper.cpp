#include "engine/commit/buffer_keeper.h"

#include <fmt/core.h>

#include <algorithm>

namespace regraft {

void BufferKeeper::plan() {
  if (!is_needed_) return;
  if (!overwritten_) overwritten_.emplace(graph_);
  if (!variable_views_) variable_views_.emplace(graph_);
  for (const auto& [old_value, new_value, only_use] : application_.replacements()) {
    if (!overwritten_->empty()) keep_apart(old_value, new_value);
    if (!variable_views_->empty()) keep_snapshot(old_value, new_value);
    if (!is_reference(graph_, old_value) || is_reference(graph_, new_value)) continue;
    if (only_use) {
      check_reference(only_use, new_value);
    } else {
      for (const UseId use : graph_.uses(old_value)) check_reference(use, new_value);
    }
  }
}

void BufferKeeper::keep_apart(ValueId old_value, ValueId new_value) {
  const ValueId buffer = buffer_of(new_value);
  if (buffer == buffer_of(old_value) || application_.is_draft(graph_.producer(buffer))) return;
  if (!overwritten_->contains(buffer) &&
      (!overwritten_->contains(old_value) || is_private(buffer))) {
    return;
  }
  put_in_copy(old_value, new_value);
}

// `v * 1` holds what the variable was, and an identity of it holds what it is.
void BufferKeeper::keep_snapshot(ValueId old_value, ValueId new_value) {
  if (variable_views_->contains(old_value) || is_reference(graph_, old_value)) return;
  if (variable_views_->contains(buffer_of(new_value))) put_in_copy(old_value, new_value);
}

void BufferKeeper::put_in_copy(ValueId old_value, ValueId new_value) {
  const NodeId old_node = graph_.producer(old_value);
  const Symbol copy = GraphInternals(graph_).dialect().copy_op();
  if (graph_.op(old_node) == copy) {
    throw Skip(fmt::format("{} and {} must not share a buffer, which is written in place",
                           graph_.label(old_value), graph_.label(buffer_of(new_value))));
  }
  if (stand_ins_.of(old_value, new_value) != new_value) return;
  const NodeId node =
      application_.build_in(graph_.region(old_node), {.op = copy, .operands = {new_value}});
  stand_ins_.add(old_value, new_value, graph_.output(node));
}

void BufferKeeper::check_reference(UseId use, ValueId new_value) const {
  if (!takes_reference(graph_, use) || application_.is_erased(graph_.user(use))) return;
  // A rule that cuts an edge between devices can do no better than a copy.
  const NodeId source = graph_.producer(new_value);
  if (graph_.flow(source) == Flow::Boundary) return;
  throw Skip(fmt::format("{} needs a reference", graph_.label(graph_.user(use))));
}

void BufferKeeper::check_drafts() const {
  if (!is_needed_ || application_.replacements().empty()) return;
  for (const NodeId draft : application_.drafts()) {
    for (const UseId use : graph_.operands(draft)) {
      const ValueId value = graph_.value(use);
      if (!value || application_.is_copy(draft)) continue;
      if (overwrites(graph_, use)) check_write(value);
      if (is_reference(graph_, value) || (overwritten_ && overwritten_->contains(value)) ||
          (variable_views_ && variable_views_->contains(value))) {
        check_read(value);
      }
    }
  }
}

// A new node stands where the root did, so it reads later than an inner node did.
void BufferKeeper::check_read(ValueId value) const {
  const auto is_read = [&](UseId use) {
    // A view reads nothing itself.
    return graph_.value(use) == value && (is_reference(graph_, value) || !may_view(graph_, use));
  };
  for (const NodeId inner : application_.inner_nodes()) {
    if (std::ranges::none_of(graph_.operands(inner), is_read) || !write_may_follow(inner)) continue;
    throw Skip(fmt::format("would read {}, which is written in place, later than {} does",
                           graph_.label(value), graph_.label(inner)));
  }
}

void BufferKeeper::check_write(ValueId value) const {
  const ValueId buffer = buffer_of(value);
  if (application_.is_draft(graph_.producer(buffer)) || is_private(buffer)) return;
  bool reads_it = false;
  for (const NodeId node : application_.matched()) {
    for (const UseId use : graph_.operands(node)) {
      if (!graph_.value(use) || buffer_of(graph_.value(use)) != buffer) continue;
      if (overwrites(graph_, use)) return;
      reads_it = true;
    }
  }
  if (!reads_it) return;
  throw Skip(fmt::format("would write in place to {}, which others read", graph_.label(buffer)));
}

bool BufferKeeper::is_matched(NodeId node) const {
  return node == application_.root() || std::ranges::count(application_.matched(), node) > 0;
}

// Looks through the views that the application has matched or built.
ValueId BufferKeeper::buffer_of(ValueId value) const {
  for (;;) {
    const NodeId node = graph_.producer(value);
    const ValueId viewed = graph_.operand(node, 0);
    if (!viewed || !(application_.is_draft(node) || is_matched(node))) return value;
    const UseId use = graph_.operands(node)[0];
    if (!may_view(graph_, use) || overwrites(graph_, use) || !graph_.calls(node).empty() ||
        graph_.is_back_edge(graph_.producer(viewed), node)) {
      return value;
    }
    value = viewed;
  }
}

// Whether the value has a buffer of its own, which nothing but the match reads.
bool BufferKeeper::is_private(ValueId value) const {
  const IdRange<UseId> operands = graph_.operands(graph_.producer(value));
  return !operands.empty() && is_used_only_in_match(value) &&
         std::ranges::none_of(operands, [this](UseId use) { return may_view(graph_, use); });
}

bool BufferKeeper::is_used_only_in_match(ValueId value) const {
  const auto uses = graph_.uses(value);
  return std::all_of(uses.begin(), uses.end(),
                     [this](UseId use) { return is_matched(graph_.user(use)); });
}

// Whether a write can be ordered after `reader`, and not after the rest of the match.
bool BufferKeeper::write_may_follow(NodeId reader) const {
  const auto is_inside = [this](ValueId value) { return is_used_only_in_match(value); };
  if (!graph_.control_uses(reader).empty() ||
      !std::ranges::all_of(graph_.outputs(reader), is_inside)) {
    return true;
  }
  const auto may_follow_write = [this](UseId use) {
    const ValueId value = graph_.value(use);
    return value && !is_matched(graph_.producer(value)) && lineage_.matters(graph_.producer(value));
  };
  return std::ranges::any_of(application_.matched(), [&](NodeId node) {
    return node != reader && (!graph_.control_inputs(node).empty() ||
                              std::ranges::any_of(graph_.operands(node), may_follow_write));
  });
}

}  // namespace regraft
