#include "engine/commit/journal.h"

namespace regraft {

void Journal::place(NodeId draft, NodeId before) {
  editor_.link(draft, before);
  changes_.emplace_back(Placed{draft});
  revive(draft);
}
void Journal::undo(Placed change) { editor_.unlink(change.node); }

void Journal::revive(NodeId draft) {
  editor_.set_live(draft, true);
  changes_.emplace_back(Revived{draft});
}
void Journal::undo(Revived change) { editor_.set_live(change.node, false); }

void Journal::move(NodeId node, NodeId before) {
  changes_.emplace_back(Moved{node, editor_.unlink(node)});
  editor_.link(node, before);
}
void Journal::undo(Moved change) {
  editor_.unlink(change.node);
  editor_.link(change.node, change.was_before);
}

void Journal::detach(UseId use) {
  changes_.emplace_back(Detached{use, graph_.value(use), editor_.unlink(use)});
  editor_.set_draft_operand(use, ValueId());
}
void Journal::undo(Detached change) { editor_.link(change.use, change.value, change.was_before); }

void Journal::clear(UseId use) {
  changes_.emplace_back(Cleared{use, graph_.value(use)});
  editor_.set_draft_operand(use, ValueId());
}
void Journal::undo(Cleared change) { editor_.set_draft_operand(change.use, change.value); }

void Journal::attach(UseId use, ValueId value) {
  editor_.link(use, value);
  changes_.emplace_back(Attached{use});
}
void Journal::undo(Attached change) { editor_.set_operand(change.use, ValueId()); }

void Journal::add_control(NodeId source, NodeId target) {
  changes_.emplace_back(ControlAdded{editor_.add_control(source, target)});
}
void Journal::undo(ControlAdded change) {
  editor_.unlink_source(change.edge);
  editor_.unlink_target(change.edge);
}

void Journal::remove_control(ControlId edge) {
  changes_.emplace_back(
      ControlRemoved{edge, editor_.unlink_source(edge), editor_.unlink_target(edge)});
}
void Journal::undo(ControlRemoved change) {
  editor_.link_source(change.edge, graph_.source(change.edge), change.was_before_at_source);
  editor_.link_target(change.edge, graph_.target(change.edge), change.was_before_at_target);
}

void Journal::set_attributes(NodeId node, Attributes attributes) {
  old_attributes_.push_back(graph_.attributes(node));
  editor_.set_attributes(node, std::move(attributes));
  changes_.emplace_back(AttributesSet{node});
}
void Journal::undo(AttributesSet change) {
  editor_.set_attributes(change.node, std::move(old_attributes_.back()));
  old_attributes_.pop_back();
}

void Journal::declare_type(ValueId value, Type type) {
  editor_.declare_type(value, type);
  changes_.emplace_back(TypeDeclared{value});
}
void Journal::undo(TypeDeclared change) { editor_.forget_declared_type(change.value); }

void Journal::undo() {
  for (; !changes_.empty(); changes_.pop_back()) {
    std::visit([this](auto change) { undo(change); }, changes_.back());
  }
}

void Journal::forget() {
  changes_.clear();
  old_attributes_.clear();
}

}  // namespace regraft
