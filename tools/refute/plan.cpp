#include "tools/refute/plan.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace regraft::refute {
namespace {

using PartKind = Pattern::Kind;

Pattern equal_to(Datum value) { return {.kind = PartKind::Equal, .value = std::move(value)}; }

/// Whether the datum means the same in another graph.
bool is_portable(const Datum& datum) {
  if (datum.is(Datum::Kind::List)) return std::ranges::all_of(datum.as_list(), is_portable);
  return !datum.is(Datum::Kind::Region) && !datum.is(Datum::Kind::Function) && !datum.is_unknown();
}

/// A copy, which does not read from the graph's file.
Tensor detached(const Tensor& tensor) {
  return Tensor::from_bytes(tensor.dtype(), tensor.shape(), std::string(tensor.bytes()));
}

class Excerpt {
 public:
  explicit Excerpt(const Graph& graph) : graph_(graph) {}

  std::optional<Plan> of(const std::vector<NodeId>& roots, std::size_t depth) {
    for (const NodeId root : roots) {
      if (is_op(root) && !nodes_.contains(root)) plan_.patterns.push_back(node(root, depth));
    }
    if (nodes_.size() > kMostNodes || plan_.patterns.empty()) return std::nullopt;
    plan_.slot_count = plan_.input_types.size();
    return std::move(plan_);
  }

 private:
  static constexpr std::size_t kMostNodes = 48;

  bool is_op(NodeId id) const { return !graph_.is_hidden(id) && !graph_.operands(id).empty(); }

  Slot new_slot(Type type = {}) {
    plan_.input_types.push_back(type);
    return static_cast<Slot>(plan_.input_types.size() - 1);
  }

  Pattern value(ValueId id, std::size_t depth) {
    constexpr std::size_t kLargestKept = 256;
    if (!id) return equal_to(Datum());
    const NodeId producer = graph_.producer(id);
    if (nodes_.contains(producer) ||
        (is_op(producer) && depth > 0 && nodes_.size() <= kMostNodes)) {
      return {.kind = PartKind::Output,
              .parts = {node(producer, depth), equal_to(graph_.position(id))}};
    }
    if (const auto found = leaves_.find(id); found != leaves_.end()) return found->second;
    Pattern leaf{.kind = PartKind::Bind, .slot = new_slot(graph_.type(id))};
    if (const std::optional<Tensor> tensor = graph_.constant(id)) {
      const Pattern elements =
          tensor->size() <= kLargestKept ? equal_to(detached(*tensor)) : Pattern();
      leaf.kind = PartKind::As;
      leaf.parts = {{.kind = PartKind::Constant, .parts = {elements}}};
    }
    return leaves_[id] = leaf;
  }

  Pattern node(NodeId id, std::size_t depth) {
    if (const auto found = nodes_.find(id); found != nodes_.end()) {
      return {.kind = PartKind::Bind, .slot = found->second};
    }
    const Slot slot = nodes_[id] = new_slot();
    Pattern call{.kind = PartKind::Op, .name = graph_.op(id)};
    for (const UseId use : graph_.operands(id)) {
      call.parts.push_back(value(graph_.value(use), depth - 1));
    }
    for (const auto& [name, held] : graph_.attributes(id)) {
      if (!is_portable(held) || graph_.is_bookkeeping(name) || name.str().starts_with('_'))
        continue;
      const Datum copy = held.is(Datum::Kind::Tensor) ? Datum(detached(held.as_tensor()))
                                                      : Datum(held).spelled({});
      call.parts.push_back({.kind = PartKind::Keyword, .name = name, .parts = {equal_to(copy)}});
    }
    List types;
    for (const ValueId output : graph_.outputs(id)) types.emplace_back(graph_.type(output));
    call.parts.push_back(
        {.kind = PartKind::Keyword, .property = Property::Type, .parts = {equal_to(types)}});
    return {.kind = PartKind::As, .slot = slot, .parts = {std::move(call)}};
  }

  const Graph& graph_;
  Plan plan_{.is_example = true};
  std::unordered_map<NodeId, Slot> nodes_;
  std::unordered_map<ValueId, Pattern> leaves_;
};

std::size_t depth_of(const Pattern& pattern) {
  std::size_t deepest = 0;
  for (const Pattern& part : pattern.parts) deepest = std::max(deepest, depth_of(part));
  return deepest + (pattern.kind == PartKind::Op ? 1 : 0);
}

}  // namespace

Plan plan_of(const Rule& rule) {
  Plan plan{.slot_count = rule.slot_names.size()};
  for (const Clause& clause : rule.clauses) {
    if (clause.kind == Clause::Kind::Match) plan.patterns.push_back(clause.pattern);
  }
  return plan;
}

std::optional<Plan> excerpt(const Graph& graph, const std::vector<NodeId>& roots,
                            std::size_t depth) {
  return Excerpt(graph).of(roots, depth);
}

std::size_t depth_of(const Plan& plan) {
  std::size_t deepest = 0;
  for (const Pattern& pattern : plan.patterns) deepest = std::max(deepest, depth_of(pattern));
  return deepest;
}

}  // namespace regraft::refute
