#include "engine/commit/control_keeper.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/graph/search.h"
#include "regraft/buffers.h"

namespace regraft {
namespace {

constexpr int need_for(Gate::Kind kind) { return static_cast<int>(kind) + 1; }
constexpr int kAllGates = need_for(Gate::Kind::Order);

bool steers(Flow flow) { return flow == Flow::Choice || flow == Flow::Boundary; }

}  // namespace

void ControlKeeper::plan() {
  if (!dialect_.has_flow() && !GraphInternals(graph_).has_control_edges()) return;
  inlines_control_flow_ = false;
  for (const NodeId draft : application_.drafts()) {
    if (application_.is_draft(graph_.region(draft)) || !steers(graph_.flow(draft))) continue;
    // A rule that builds branches, loops or transfers says for itself when things run.
    if (!application_.is_copy(draft)) return;
    inlines_control_flow_ = true;
  }
  gates_.begin();
  serving_ = {};
  if (!readers_.empty()) readers_ = {};
  keep_calls_waiting();

  for (const auto& [old_value, new_value, use] : application_.replacements()) {
    keep(old_value, stand_ins_.of(old_value, new_value), use);
  }
  if (application_.edits().has<edit::Rewrite>() && !application_.is_outlined(application_.root())) {
    keep_without_values();
  }
}

void ControlKeeper::keep(ValueId old_value, ValueId new_value, UseId only_use) {
  const NodeId old_node = graph_.producer(old_value);
  const NodeId heir = graph_.producer(new_value);
  // The call that stands for outlined nodes has all their inputs and control edges.
  if (application_.is_outlined(old_node)) return;
  // Each output of a lazy call waits for something else.
  const bool is_lazy = GraphInternals(graph_).is_lazy_call(old_node);
  if (heir == old_node && !is_lazy) return;
  if (gates_.is_read(old_node)) {
    gates_.search_from(heir);
    if (gates_.was_reached(Gate{old_node, is_lazy ? old_value : ValueId()})) return;
  }
  if (!only_use) keep_successors(old_node, heir);

  serve(old_node, old_value);
  if (!application_.is_draft(heir)) return gate_old_value(old_value, new_value, only_use);
  if (std::ranges::count(wanted_, Gate::Kind::Fed, &Gate::kind) > 0) {
    gates_.search_from(heir);
    check_fed_values(new_value);
  }
  gate_drafts(heir);
}

void ControlKeeper::serve(NodeId old_node, ValueId old_value) {
  if (serving_ == old_node) return;
  wanted_ = gates_.gates_of(old_value);
  serving_ = std::ranges::count(wanted_, old_node, &Gate::node) == 0 ? old_node : NodeId();
  if (!served_.empty()) served_ = {};
  barriers_.clear();
}

// What stands for a root without outputs, and the effects of a call that it inlines.
void ControlKeeper::keep_without_values() {
  std::vector<NodeId> drafts;
  const bool has_values = application_.edits().has<edit::ReplaceValue>();
  application_.edits().each<edit::Heir>([&](edit::Heir heir) {
    if (!has_values && application_.is_draft(heir.node)) drafts.push_back(heir.node);
  });
  application_.edits().each<edit::Effect>([&](edit::Effect edit) { drafts.push_back(edit.node); });
  const NodeId root = application_.root();
  if (drafts.empty() && (has_values || graph_.control_uses(root).empty())) return;

  serve(root, {});
  for (const NodeId draft : drafts) gate_drafts(draft);
  if (!drafts.empty()) return;
  for (const ControlId edge : graph_.control_uses(root)) {
    if (graph_.is_result(graph_.target(edge))) continue;
    for (const Gate& gate : wanted_) application_.order(source_for(gate), graph_.target(edge));
  }
}

// What waited for a replaced node waits for the new one that does its work. The commit sees to
// those of a rewritten root.
void ControlKeeper::keep_successors(NodeId old_node, NodeId heir) {
  if (graph_.control_uses(old_node).empty() || !application_.is_draft(heir)) return;
  const edit::Log& edits = application_.edits();
  if (edits.has<edit::Rewrite>() && old_node == application_.root()) return;
  std::set<NodeId> placed;
  edits.each<edit::ReplaceControl>([&](const edit::ReplaceControl& edit) {
    if (graph_.source(edit.edge) == old_node) placed.insert(graph_.target(edit.edge));
  });
  edits.each<edit::Order>([&](const edit::Order& order) {
    if (application_.is_draft(order.before)) placed.insert(order.after);
  });

  const bool goes = graph_.outputs(old_node).size() == 1 &&
                    (!graph_.has_side_effects(old_node) || application_.is_replaceable(old_node));
  gates_.search_from(heir);
  for (const ControlId edge : graph_.control_uses(old_node)) {
    const NodeId target = graph_.target(edge);
    if (placed.contains(target) || gates_.was_reached(target)) continue;
    if (!graph_.is_result(target)) {
      goes ? application_.replace(edge, heir) : application_.order(heir, target);
    } else if (goes && old_node == application_.root() && !application_.is_copy(heir)) {
      application_.replace(edge, heir);
    }
  }
}

void ControlKeeper::check_fed_values(ValueId new_value) const {
  for (const Gate& gate : wanted_) {
    if (gate.kind == Gate::Kind::Fed && gate.value != new_value && !gates_.was_reached(gate)) {
      throw Skip(fmt::format("would bypass {}, which may be fed", graph_.label(gate.node)));
    }
  }
}

// An old node has other users, which must not be held up, so the edges go behind it.
void ControlKeeper::gate_old_value(ValueId old_value, ValueId new_value, UseId only_use) {
  const NodeId old_node = graph_.producer(old_value);
  const NodeId heir = graph_.producer(new_value);
  const bool needs_node = dialect_.flow(graph_, old_node) == Flow::Fed ||
                          (is_reference(graph_, new_value) && !is_reference(graph_, old_value));
  if (wanted_.empty() && !needs_node) return;
  gates_.search_from(heir, heir != old_node && graph_.op(heir) == graph_.op(old_node) &&
                               calls_the_same(heir, old_node));
  gates_.note_reached(new_value);
  check_fed_values(new_value);
  std::vector<Gate> missing;
  std::ranges::copy_if(wanted_, std::back_inserter(missing),
                       [&](const Gate& gate) { return !gates_.was_reached(gate); });
  if (missing.empty() && !needs_node) return;

  const Symbol identity = dialect_.identity_op();
  if (identity.empty()) {
    for (const UseId use : only_use ? std::vector{only_use} : graph_.uses(old_value).to_vector()) {
      if (graph_.is_result(graph_.user(use))) continue;
      for (const Gate& gate : missing) application_.order(gate.node, graph_.user(use));
    }
    return;
  }
  if (graph_.op(old_node) == identity && graph_.operand(old_node, 0) == new_value) {
    throw Skip(fmt::format("{} must stay, since it {}", graph_.label(old_node),
                           !missing.empty()                  ? "waits for a control input"
                           : is_reference(graph_, new_value) ? "reads a reference"
                                                             : "may be fed"));
  }
  const NodeId carrier =
      application_.build_in(graph_.region(old_node), {.op = identity, .operands = {new_value}});
  stand_ins_.add(old_value, new_value, graph_.output(carrier));
  wait_for(carrier, missing, kAllGates);
}

// Inputs first, so that only the first nodes that need an edge get one.
void ControlKeeper::gate_drafts(NodeId heir) {
  if (wanted_.empty()) return;
  const auto append_new_inputs = [this](NodeId draft, std::vector<NodeId>& inputs) {
    const auto first = std::ssize(inputs);
    GraphInternals(graph_).append_predecessors(draft, inputs);
    gates_.append_ordered_before(draft, inputs);
    const auto is_old = [this](NodeId input) { return !application_.is_draft(input); };
    inputs.erase(std::remove_if(inputs.begin() + first, inputs.end(), is_old), inputs.end());
  };
  std::vector<NodeId> inputs;
  const auto serve = [&](NodeId draft) {
    inputs.clear();
    append_new_inputs(draft, inputs);
    Need served = served_[draft];
    for (const NodeId input : inputs) served = std::max(served, served_[input]);
    const Need need = draft == heir ? kAllGates : need_of(draft);
    if (served < need) wait_for(draft, need);
    served_[draft] = std::max(served, need);
  };
  // An earlier heir may have read this one.
  if (served_.contains(heir)) return serve(heir);
  // Entering a draft marks it, which ends a cycle that the commit will refuse.
  const auto enter = [this](NodeId draft) { served_.emplace(draft, 0); };
  std::vector<NodeId> scratch;
  visit_from(unfolding(append_new_inputs, scratch), heir,
             done_colors<NodeId>([this](NodeId draft) { return served_.contains(draft); }),
             std::pair(at_event<boost::on_discover_vertex>(enter),
                       at_event<boost::on_finish_vertex>(serve)));
}

ControlKeeper::Need ControlKeeper::need_of(NodeId draft) const {
  const bool is_copy = application_.is_copy(draft);
  // No edge can lead into a copied loop, so all that comes before one waits.
  if (is_copy && inlines_control_flow_) return kAllGates;
  const IdRange<UseId> operands = graph_.operands(draft);
  // A check or a print that a rule puts on a value belongs to that value, and not to the root.
  const bool only_observes = !is_copy && !operands.empty() && graph_.calls(draft).empty() &&
                             may_view(graph_, operands[0]) && !overwrites(graph_, operands[0]);
  if (graph_.has_side_effects(draft) && !only_observes) return kAllGates;
  if (operands.empty()) return 0;
  const bool reads_reference = std::ranges::any_of(operands, [this](UseId use) {
    return graph_.value(use) && is_reference(graph_, graph_.value(use));
  });
  if (reads_reference) return kAllGates;
  return need_for(is_copy ? Gate::Kind::Branch : Gate::Kind::Direct);
}

void ControlKeeper::wait_for(NodeId draft, Need need) {
  if (const auto barrier = barriers_.find(need); barrier != barriers_.end()) {
    return depend(barrier->second, draft);
  }
  const auto is_needed = [&](const Gate& gate) { return need_for(gate.kind) <= need; };
  if (std::ranges::none_of(wanted_, is_needed)) return;
  gates_.search_from(draft);
  std::vector<Gate> missing;
  std::ranges::copy_if(wanted_, std::back_inserter(missing), [&](const Gate& gate) {
    return is_needed(gate) && !gates_.was_reached(gate);
  });
  wait_for(draft, missing, need);
}

void ControlKeeper::wait_for(NodeId draft, std::span<const Gate> missing, Need need) {
  if (missing.size() <= kMostDirectEdges || dialect_.barrier_op().empty()) {
    for (const Gate& gate : missing) depend(apart_from_operands(source_for(gate), draft), draft);
    return;
  }
  // Each draft lacks other gates, so only a barrier for all of them can be shared.
  NodeId& barrier = barriers_[need];
  if (!barrier) {
    barrier = application_.build({.op = dialect_.barrier_op(), .anchored = false});
    for (const Gate& gate : wanted_) {
      if (need_for(gate.kind) <= need) depend(source_for(gate), barrier);
    }
    served_[barrier] = need;
  }
  depend(barrier, draft);
}

void ControlKeeper::depend(NodeId source, NodeId draft) {
  application_.depend(source, draft);
  gates_.note_order(source, draft);
}

NodeId ControlKeeper::source_for(const Gate& gate) {
  if (!gate.value) return gate.node;
  NodeId& reader = readers_[gate.value];
  if (!reader) reader = application_.control_source(gate.value);
  return reader;
}

}  // namespace regraft
