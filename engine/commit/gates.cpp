#include "engine/commit/gates.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <tuple>

#include "engine/graph/search.h"
#include "regraft/buffers.h"

namespace regraft {

void GateFinder::begin() {
  read_.clear();
  matched_.clear();
  placed_.clear();
  if (!ordered_.empty()) ordered_ = {};

  const edit::Log& edits = application_.edits();
  const auto read = [this](ValueId value) {
    if (value) read_.insert(graph_.producer(value));
  };
  for (const NodeId draft : application_.drafts()) {
    for (const UseId use : graph_.operands(draft)) read(graph_.value(use));
  }
  for (const auto& replacement : application_.replacements()) read(replacement.new_value);

  for (const NodeId node : application_.matched()) matched_.insert(node);
  if (application_.root()) matched_.insert(application_.root());

  edits.each<edit::Order>([this](const edit::Order& order) {
    if (!application_.is_draft(order.after)) return;
    placed_.insert(order.before);
    note_order(order.before, order.after);
  });
  edits.each<edit::Dependency>([this](const edit::Dependency& edge) {
    if (!edge.is_anchor || !ordered_.contains(edge.draft)) note_order(edge.source, edge.draft);
  });
}

const std::vector<Gate>& GateFinder::gates_of(ValueId value) {
  inside_.clear();
  replaced_ = {};
  gates_.clear();
  if (!scans_.empty()) scans_ = {};
  const NodeId node = value ? graph_.producer(value) : application_.root();
  // A new node takes over a rewritten root's name, and with it what is fed.
  const bool is_rewritten =
      node == application_.root() && application_.edits().has<edit::Rewrite>();
  if (is_rewritten || (matched_.contains(node) && flow(node) != Flow::Fed)) {
    inside_.insert(node);
    replaced_ = node;
  } else if (flow(node) == Flow::Fed) {
    add_gate(node, value, Gate::Kind::Fed);
  } else if (meet(value)) {
    inside_.insert(node);
  }
  close_over(inside_, scratch_,
             [this](NodeId inner, std::vector<NodeId>& next) { enter(inner, next); });

  // A node that was met before all its users were is no gate after all.
  std::erase_if(gates_, [this](const Gate& gate) {
    return gate.kind != Gate::Kind::Direct && inside_.contains(gate.node);
  });
  std::ranges::sort(gates_, {}, [](const Gate& g) { return std::tuple(g.node, g.value, g.kind); });
  const auto is_repeat = [](const Gate& a, const Gate& b) {
    return a.node == b.node && a.value == b.value;
  };
  gates_.erase(std::unique(gates_.begin(), gates_.end(), is_repeat), gates_.end());
  return gates_;
}

bool GateFinder::meet(ValueId value) {
  const NodeId node = graph_.producer(value);
  if (inside_.contains(node)) return false;
  const Flow kind = flow(node);
  if (matched_.contains(node) && kind == Flow::Fed) {
    add_gate(node, value, Gate::Kind::Fed);
    return false;
  }
  if (!lineage_.matters(node) && !matched_.contains(node)) return false;

  // An op that the pattern names is the rule's to drop, whatever it does.
  const bool goes =
      matched_.contains(node) || (kind == Flow::Plain && !graph_.is_parameter(node) &&
                                  is_used_only_inside(node) && !graph_.has_side_effects(node));
  if (goes && !read_.contains(node)) return true;
  if (lineage_.matters(node)) gates_.push_back(gate_at(value));
  return false;
}

Gate GateFinder::gate_at(ValueId value) const {
  const NodeId node = graph_.producer(value);
  return {node, application_.needs_reader(node) ? value : ValueId(),
          lineage_.may_be_dead(node) ? Gate::Kind::Branch : Gate::Kind::Order};
}

void GateFinder::enter(NodeId node, std::vector<NodeId>& next) {
  const bool is_direct = node == replaced_;
  // Its inputs are of another loop, or need not all be live, so no edge could stand for them.
  if (flow(node) == Flow::Boundary && !is_direct) return;
  for (const ControlId edge : graph_.control_inputs(node)) {
    const NodeId source = graph_.source(edge);
    const Gate::Kind kind = lineage_.may_be_dead(source) ? Gate::Kind::Branch : Gate::Kind::Order;
    if (!placed_.contains(source)) add_gate(source, {}, is_direct ? Gate::Kind::Direct : kind);
  }
  if (flow(node) == Flow::Boundary) return;
  for (const UseId use : graph_.operands(node)) {
    const ValueId value = graph_.value(use);
    if (value && meet(value)) next.push_back(graph_.producer(value));
  }
}

// `inside_` only grows, so a long scan goes on from where it last stopped.
bool GateFinder::is_used_only_inside(NodeId node) {
  constexpr std::size_t kLongScan = 8;
  const IdRange<ValueId> outputs = graph_.outputs(node);
  const auto earlier = scans_.find(node);
  Scan scan = earlier != scans_.end() ? earlier->second : Scan{0, graph_.uses(outputs[0]).begin()};
  std::size_t steps = 0;
  for (; *scan.use ? inside_.contains(graph_.user(*scan.use)) : scan.output + 1 < outputs.size();
       ++steps) {
    scan.use = *scan.use ? std::next(scan.use) : graph_.uses(outputs[++scan.output]).begin();
  }
  if (steps > kLongScan) scans_.insert_or_assign(node, scan);
  return !*scan.use && graph_.control_uses(node).empty();
}

void GateFinder::add_gate(NodeId node, ValueId value, Gate::Kind kind) {
  gates_.push_back({node, value, kind});
}

void GateFinder::search_from(NodeId node, bool through_boundary) {
  // Keeps the cost of an application apart from the size of the graph.
  constexpr std::size_t kOldNodesSearched = 64;
  constexpr std::size_t kWidestSearched = 64;
  reached_.clear();
  reached_values_.clear();
  awaited_.clear();
  reached_.insert(node);
  std::size_t budget = kOldNodesSearched + matched_.size();
  close_over(reached_, scratch_, [&](NodeId user, std::vector<NodeId>& sources) {
    const bool is_old = !application_.is_draft(user) && !(through_boundary && user == node);
    if (is_old) {
      const Flow kind = flow(user);
      if (budget == 0 || kind == Flow::Boundary || kind == Flow::Fed) return;
      if (user != node && graph_.operands(user).size() > kWidestSearched) return;
      --budget;
    }
    // An old lazy call need not wait for its operands. A new one is made to.
    if (!is_old || !GraphInternals(graph_).is_lazy_call(user)) {
      for (const UseId use : graph_.operands(user)) {
        if (!graph_.value(use)) continue;
        sources.push_back(graph_.producer(graph_.value(use)));
        reached_values_.push_back(graph_.value(use));
      }
    }
    const std::size_t first_awaited = sources.size();
    for (const ControlId edge : graph_.control_inputs(user)) sources.push_back(graph_.source(edge));
    append_ordered_before(user, sources);
    for (const NodeId source : std::span(sources).subspan(first_awaited)) awaited_.insert(source);
  });
  std::ranges::sort(reached_values_);
}

void GateFinder::note_reached(ValueId value) {
  reached_values_.insert(std::ranges::upper_bound(reached_values_, value), value);
}

bool GateFinder::was_reached(const Gate& gate) const {
  if (!gate.value) {
    return (GraphInternals(graph_).is_lazy_call(gate.node) ? awaited_ : reached_)
        .contains(gate.node);
  }
  return std::ranges::binary_search(reached_values_, gate.value) ||
         (flow(gate.node) == Flow::Choice && was_branch_reached(gate.value));
}

// Each value enters a branch through a choice of its own. Any of them tells that it is taken.
bool GateFinder::was_branch_reached(ValueId branch) const {
  const NodeId choice = graph_.producer(branch);
  if (!graph_.control_inputs(choice).empty()) return false;
  const auto is_awaited = [this](UseId use) {
    const ValueId value = graph_.value(use);
    return !value || !lineage_.matters(graph_.producer(value)) ||
           std::ranges::binary_search(reached_values_, value);
  };
  const auto is_alike = [&](ValueId value) {
    const NodeId other = graph_.producer(value);
    return graph_.op(other) == graph_.op(choice) &&
           graph_.position(value) == graph_.position(branch) &&
           graph_.outputs(other).size() == graph_.outputs(choice).size() &&
           selector_of(other) == selector_of(choice);
  };
  return std::ranges::all_of(graph_.operands(choice), is_awaited) &&
         std::ranges::any_of(reached_values_, is_alike);
}

ValueId GateFinder::selector_of(NodeId choice) const {
  const ValueId selector = graph_.operand(choice, graph_.operands(choice).size() - 1);
  if (!selector) return selector;
  const NodeId node = graph_.producer(selector);
  const bool is_alias = graph_.op(node) == GraphInternals(graph_).dialect().identity_op() &&
                        flow(node) == Flow::Plain && graph_.operand(node, 0) &&
                        !is_reference(graph_, graph_.operand(node, 0));
  return is_alias ? graph_.operand(node, 0) : selector;
}

void GateFinder::append_ordered_before(NodeId draft, std::vector<NodeId>& nodes) const {
  const std::size_t first = nodes.size();
  for (auto [edge, end] = ordered_.equal_range(draft); edge != end; ++edge) {
    nodes.push_back(edge->second);
  }
  std::sort(nodes.begin() + first, nodes.end());
}

}  // namespace regraft
