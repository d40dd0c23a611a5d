// The part of `ControlKeeper` that concerns calls which a rule builds or points at other functions.
// Such a function may not read all its arguments, so the call gets control inputs from its
// operands.

#include <algorithm>
#include <unordered_set>

#include "engine/commit/control_keeper.h"

namespace regraft {

void ControlKeeper::keep_calls_waiting() {
  const GraphInternals internals(graph_);
  std::vector<NodeId> calls;
  const NodeId root = application_.root();
  for (const NodeId draft : application_.drafts()) {
    if (application_.is_draft(graph_.region(draft)) || !internals.is_lazy_call(draft)) continue;
    // These run what the old nodes ran, for the same operands.
    const bool is_faithful = application_.is_copy(draft) || stands_for_outline(draft) ||
                             (root && calls_the_same(draft, root));
    // A test's graph stands for no other, and is built as it is written.
    if (!is_faithful && (root || !application_.replacements().empty())) calls.push_back(draft);
  }
  application_.edits().each<edit::SetAttribute>([&](const edit::SetAttribute& edit) {
    if (application_.is_draft(edit.node) || !internals.is_lazy_call(edit.node)) return;
    const auto is_new = [&](const Call& call) {
      return std::ranges::count(graph_.calls(edit.node), call) == 0;
    };
    if (std::ranges::any_of(application_.calls_of(edit.node, {{edit.name, edit.value}}), is_new)) {
      calls.push_back(edit.node);
    }
  });
  for (const NodeId call : calls) wait_for_operands(call);
}

void ControlKeeper::wait_for_operands(NodeId call) {
  // A new operand can have come by anything that the replaced nodes waited for.
  const NodeId root = application_.root();
  const auto matters = [this](ValueId value) { return lineage_.matters(graph_.producer(value)); };
  const bool new_ones_matter =
      (root && lineage_.matters(root)) || std::ranges::any_of(application_.replacements(), matters,
                                                              &Application::Replacement::old_value);
  std::unordered_set<ValueId> seen;
  for (const UseId use : graph_.operands(call)) {
    const ValueId value = graph_.value(use);
    if (!value || !seen.insert(value).second) continue;
    if (!(application_.is_draft(graph_.producer(value)) ? new_ones_matter : matters(value)))
      continue;
    // A runtime may drop a control input that only repeats an operand.
    const NodeId reader = application_.build_in(
        graph_.region(call), {.op = dialect_.identity_op(), .operands = {value}});
    application_.is_draft(call) ? depend(reader, call) : application_.order(reader, call);
  }
}

// For the same reason, a node that reads a lazy call waits for it by way of another.
NodeId ControlKeeper::apart_from_operands(NodeId source, NodeId draft) {
  const auto is_from_source = [&](UseId use) {
    return graph_.value(use) && graph_.producer(graph_.value(use)) == source;
  };
  if (!GraphInternals(graph_).is_lazy_call(source) ||
      std::ranges::none_of(graph_.operands(draft), is_from_source)) {
    return source;
  }
  const NodeId barrier = application_.build({.op = dialect_.barrier_op(), .anchored = false});
  depend(source, barrier);
  return barrier;
}

bool ControlKeeper::calls_the_same(NodeId a, NodeId b) const {
  return std::ranges::equal(graph_.calls(a), graph_.calls(b), {}, &Call::region, &Call::region);
}

// Unless a node waits for it, which used to wait for what the outlined ones read.
bool ControlKeeper::stands_for_outline(NodeId call) const {
  bool is_outline = false;
  bool is_awaited = false;
  application_.edits().each<edit::Outlined>([&](const edit::Outlined& outline) {
    is_outline |= std::ranges::count(graph_.calls(call), outline.region, &Call::region) > 0;
  });
  application_.edits().each<edit::Order>([&](const edit::Order& order) {
    is_awaited |= order.before == call && !graph_.is_implicit_result(order.after);
  });
  return is_outline && !is_awaited;
}

}  // namespace regraft
