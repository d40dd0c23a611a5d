#include "engine/commit/committer.h"

#include <algorithm>
#include <iterator>

#include "engine/commit/safety.h"

namespace regraft {

Committer::Committer(Graph& graph, Application& application)
    : graph_(graph),
      application_(application),
      editor_(graph),
      internals_(graph),
      journal_(graph),
      order_(graph, journal_),
      remover_(graph),
      lineage_(graph),
      buffer_keeper_(application, lineage_, stand_ins_),
      control_keeper_(application, lineage_, stand_ins_) {}

bool Committer::commit() {
  const edit::ReplaceValue replacement = plain_replacement();
  was_plain_ = static_cast<bool>(replacement.old_value);
  return was_plain_ ? commit_plain(replacement) : commit_in_stages();
}

bool Committer::commit_in_stages() {
  if (!stage_or_undo()) return false;
  journal_.forget();
  finish();
  return true;
}

bool Committer::rehearse() {
  const bool changes = stage_or_undo();
  journal_.undo();
  return changes;
}

bool Committer::stage_or_undo() {
  try {
    if (stage()) return true;
  } catch (...) {
    journal_.undo();
    throw;
  }
  journal_.undo();
  return false;
}

bool Committer::stage() {
  application_.retire_inlined_root();
  application_.retire_outlined_nodes();
  changes_graph_ = false;
  removes_root_ = edits().has<edit::Rewrite>();
  redirects_.clear();
  controls_.clear();
  removed_.clear();
  kept_.clear();
  rewired_.clear();
  edited_.clear();
  losers_.clear();
  draft_operands_.clear();
  stand_ins_.clear();

  check_replacements(application_);
  buffer_keeper_.plan();
  control_keeper_.plan();
  buffer_keeper_.check_drafts();
  // First, while every operand is still in place for inference to read.
  stage_attributes();
  hand_down_types();

  detach_replaced_uses();
  choose_removals();
  plan_control_edges();
  choose_drafts();

  place_drafts();
  attach_redirects();
  add_control_edges();
  check_removals_are_unused();
  choose_replaced_effects();
  hand_down_attributes();
  verify_nodes();
  return changes_graph_ || changes_labels();
}

void Committer::finish() {
  touched_.clear();
  for (const NodeId draft : application_.drafts()) {
    if (!graph_.is_live(draft)) continue;
    editor_.set_live(graph_.region(draft), true);
    editor_.register_calls(draft);
    editor_.mark_changed(graph_.region(draft));
    touched_.insert(draft);
  }
  finish_properties();
  new_callers_.clear();
  std::ranges::copy_if(touched_, std::back_inserter(new_callers_),
                       [this](NodeId node) { return internals_.may_have_calls(node); });
  application_.close();
  editor_.advance_revision();
  for (const NodeId node : rewired_) {
    editor_.mark_rewired(node);
    editor_.forget_inferred_types(node);
    touched_.insert(node);
  }

  for (const NodeId node : removed_) remover_.remove(node);
  for (const NodeId node : replaced_effects_) remover_.remove(node);
  for (const NodeId node : losers_) remover_.release(node);

  // What follows evaluates facts, which may throw. It leaves at worst an unused node.
  survivors_.clear();
  remover_.collect(survivors_);
  update_analyses();
}

void Committer::update_analyses() {
  for (const auto& [source, target] : controls_) lineage_.note_control_edge(source, target);
  for (const NodeId node : new_callers_) {
    if (graph_.is_live(node)) lineage_.note_calls(node);
  }
  for (const Redirect& redirect : redirects_) {
    const NodeId user = graph_.user(redirect.use);
    if (!graph_.is_live(user)) continue;
    lineage_.note_data_edge(graph_.producer(graph_.value(redirect.use)), user);
    buffer_keeper_.note(redirect.use);
  }
  for (const Redirect& operand : draft_operands_) buffer_keeper_.note(operand.use);
}

}  // namespace regraft
