#include "engine/run/worklist.h"

#include <utility>

#include "engine/graph/graph_internals.h"
#include "engine/run/checking.h"
#include "engine/support/huge_pages.h"

namespace regraft {
namespace {

constexpr std::size_t kUsesPerChange = 16;
/// How many nodes ahead of a walk its memory is asked for.
constexpr std::size_t kLookAhead = 48;

/// With so few uses left, one more or less may change a condition.
constexpr std::size_t kFewUses = 4;
/// A rule may walk its root's uses, so past this many it is not tried again for each one lost.
constexpr std::size_t kManyUses = 32;

bool has_at_most_uses(const Graph& graph, NodeId node, std::size_t most) {
  if (graph.outputs(node).size() > kManyUses) return false;
  std::size_t count = 0;
  for (const ValueId value : graph.outputs(node)) {
    for (auto use = graph.uses(value).begin(); *use; ++use) {
      if (++count > most) return false;
    }
  }
  return true;
}

}  // namespace

std::span<const Census::Entry> Census::of(const Graph& graph) {
  if (revision_ != graph.revision()) of(graph, graph.regions());
  revision_ = graph.revision();
  return entries_;
}

std::span<const Census::Entry> Census::of(const Graph& graph, std::span<const RegionId> regions) {
  revision_.reset();
  entries_.clear();
  reserve_in_huge_pages(entries_, graph.node_limit());
  for (const RegionId region : regions) {
    for (const NodeId node : graph.nodes(region)) {
      // Most nodes stand in the order of their ids.
      GraphInternals(graph).prefetch_record(node.index() + kLookAhead);
      entries_.push_back({node, graph.op(node)});
    }
  }
  if constexpr (checking::kEnabled) checking::shuffle(entries_, graph);
  return entries_;
}

Worklist::Worklist(const Graph& graph, std::span<const Census::Entry> sweep, const RuleIndex& index,
                   std::size_t node_limit)
    : graph_(graph),
      index_(index),
      node_limit_(node_limit),
      unswept_(sweep),
      states_(graph.node_limit(), State::Unswept) {}

NodeId Worklist::next() {
  while (!revisits_.empty()) {
    const NodeId node = revisits_.front();
    revisits_.pop_front();
    states_[node.index()] = State::Done;
    if (graph_.is_live(node)) return node;
  }
  const std::span<const Census::Entry> unswept = unswept_;
  State* const states = states_.data();
  for (std::size_t passed = 0; passed < unswept.size();) {
    if (is_reading_ahead_ && passed < kLookAhead && passed + kLookAhead < unswept.size()) {
      GraphInternals(graph_).prefetch_record(unswept[passed + kLookAhead].node.index());
      GraphInternals(graph_).prefetch_parts(unswept[passed + kLookAhead / 2].node);
    }
    const auto [node, op] = unswept[passed++];
    states[node.index()] = State::Done;
    if (index_.covers(op) && node.index() < node_limit_ && graph_.is_live(node)) {
      // Where rules find few nodes to try, most of what was fetched would go unread.
      is_reading_ahead_ = passed < kLookAhead / 2;
      unswept_ = unswept.subspan(passed);
      return node;
    }
  }
  unswept_ = {};
  return {};
}

void Worklist::revisit(const NodeSet& touched) {
  if (states_.size() < graph_.node_limit()) states_.resize(graph_.node_limit(), State::Done);
  // A change matters to a pattern whose root is as far away as the pattern is deep.
  for (const NodeId node : touched) {
    budget_ = kUsesPerChange;
    revisit(node, index_.depth() - 1);
    if (budget_ == 0) has_reached_all_ = false;
  }
}

// Conditions such as `single_use` look one level further than patterns.
void Worklist::revisit_released(std::span<const NodeId> released) {
  for (const NodeId node : released) {
    budget_ = kUsesPerChange;
    if (has_at_most_uses(graph_, node, kFewUses)) {
      revisit(node, index_.depth());
    } else if (index_.covers(graph_.op(node)) && has_at_most_uses(graph_, node, kManyUses)) {
      revisit(node, 0);
    }
  }
}

void Worklist::revisit_sources(const NodeSet& touched) {
  std::vector<NodeId> sources;
  for (const NodeId node : touched) {
    if (!graph_.is_live(node)) continue;
    sources.clear();
    for (const UseId use : graph_.operands(node)) {
      if (sources.size() == kUsesPerChange) break;
      if (graph_.value(use)) sources.push_back(graph_.producer(graph_.value(use)));
    }
    for (const ControlId edge : graph_.control_inputs(node)) {
      if (sources.size() == kUsesPerChange) break;
      sources.push_back(graph_.source(edge));
    }
    budget_ = kUsesPerChange;
    for (const NodeId source : sources) revisit(source, 1);
  }
}

// It recurses only as deep as a pattern is. As BGL's depth_first_visit, bench/rules/four.graft on
// 30,000 nodes took 7 million instructions more, 5% of the rewriting.
void Worklist::revisit_swept(NodeId node, std::size_t levels) {
  if (!graph_.is_live(node) || graph_.is_result(node)) return;
  if (states_[node.index()] == State::Done && index_.covers(graph_.op(node))) {
    states_[node.index()] = State::Queued;
    revisits_.push_back(node);
  }
  if (levels == 0) return;
  for (const ValueId value : graph_.outputs(node)) {
    for (const UseId use : graph_.uses(value)) {
      if (budget_ == 0) return;
      --budget_;
      revisit(graph_.user(use), levels - 1);
    }
  }
}

}  // namespace regraft
