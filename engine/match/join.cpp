#include "engine/match/join.h"

#include <algorithm>

#include "engine/match/matcher.h"

namespace regraft {
namespace {

using Kind = Pattern::Kind;
using Visit = NodeIndex::Visit;

class Join {
 public:
  static constexpr std::size_t kUntied = SIZE_MAX;

  Join(const Graph& graph, const Bindings& bindings) : graph_(graph), bindings_(bindings) {}

  /// A rough count of the uses that `walk` would look at for an op with this operand.
  std::size_t cost(const Pattern& pattern) const {
    if (const NodeId node = bound_node(pattern)) return fan_out(node);
    switch (pattern.kind) {
      case Kind::As:
      case Kind::Output:
      case Kind::Run: return cost(pattern.parts[0]);
      case Kind::Optional: return bound_node(pattern.parts[0]) ? cost(pattern.parts[0]) : kUntied;
      case Kind::Op: {
        const std::size_t price = cheapest_operand(pattern).second;
        return price == kUntied ? kUntied : price + 1;
      }
      case Kind::Alternatives: {
        std::size_t highest = 0;
        for (const Pattern& part : pattern.parts) highest = std::max(highest, cost(part));
        return highest;
      }
      default: return kUntied;
    }
  }

  /// Visits the nodes that could give the subject of a pattern that is tied to a binding.
  bool walk(const Pattern& pattern, Visit visit) const {
    if (const NodeId node = bound_node(pattern)) return visit(node);
    if (pattern.kind == Kind::Alternatives) {
      return std::ranges::any_of(pattern.parts,
                                 [&](const Pattern& part) { return walk(part, visit); });
    }
    if (pattern.kind != Kind::Op) return walk(pattern.parts[0], visit);
    return walk(*cheapest_operand(pattern).first,
                [&](NodeId operand) { return walk_users(operand, pattern.name, visit); });
  }

 private:
  NodeId bound_node(const Pattern& pattern) const {
    if (pattern.kind != Kind::Bind && pattern.kind != Kind::As) return {};
    const Datum* bound = &bindings_[pattern.slot];
    if (bound->is(Datum::Kind::List) && !bound->as_list().empty()) bound = bound->as_list().data();
    if (bound->is(Datum::Kind::Value)) return graph_.producer(bound->as_value());
    return bound->is(Datum::Kind::Node) ? bound->as_node() : NodeId();
  }

  std::size_t fan_out(NodeId node) const {
    constexpr std::size_t kMany = 32;
    std::size_t count = 0;
    for (const ValueId value : graph_.outputs(node)) {
      for (auto use = graph_.uses(value).begin(); *use; ++use) {
        if (++count == kMany) return count;
      }
    }
    return count;
  }

  std::pair<const Pattern*, std::size_t> cheapest_operand(const Pattern& op) const {
    const Pattern* cheapest = nullptr;
    std::size_t lowest = kUntied;
    for (const Pattern& operand : operand_patterns(op)) {
      if (const std::size_t price = cost(operand); price < lowest) {
        lowest = price;
        cheapest = &operand;
      }
    }
    return {cheapest, lowest};
  }

  bool walk_users(NodeId node, Symbol op, Visit visit) const {
    NodeId previous;
    for (const ValueId value : graph_.outputs(node)) {
      for (const UseId use : graph_.uses(value)) {
        const NodeId user = graph_.user(use);
        if (user == previous || (!op.empty() && graph_.op(user) != op)) continue;
        if (visit(user)) return true;
        previous = user;
      }
    }
    return false;
  }

  const Graph& graph_;
  const Bindings& bindings_;
};

bool look_up(const Graph& graph, const Bindings& bindings, const Pattern& pattern, RegionId region,
             NodeIndex& index, Visit visit) {
  if (pattern.kind == Kind::As || pattern.kind == Kind::Output ||
      pattern.kind == Kind::Alternatives) {
    const std::size_t count = pattern.kind == Kind::Alternatives ? pattern.parts.size() : 1;
    return std::ranges::any_of(std::span(pattern.parts).first(count), [&](const Pattern& part) {
      return look_up(graph, bindings, part, region, index, visit);
    });
  }
  if (pattern.kind != Kind::Op || pattern.name.empty()) {
    const auto nodes = graph.nodes(region);
    return std::any_of(nodes.begin(), nodes.end(), visit);
  }
  const auto shared = std::ranges::find_if(pattern.parts, [&](const Pattern& part) {
    return part.kind == Kind::Keyword && part.property == Property::None &&
           part.parts[0].kind == Kind::Bind && bindings.is_bound(part.parts[0].slot);
  });
  if (shared == pattern.parts.end()) return index.visit(region, pattern.name, visit);
  return index.visit(region, pattern.name, shared->name, bindings[shared->parts[0].slot], visit);
}

}  // namespace

bool visit_join_candidates(const Application& application, const Bindings& bindings,
                           const Pattern& pattern, NodeIndex& index, Visit visit) {
  const Graph& graph = application.graph();
  const Join join(graph, bindings);
  if (join.cost(pattern) != Join::kUntied) return join.walk(pattern, visit);
  index.extend(graph.node_limit() - application.drafts().size());
  return look_up(graph, bindings, pattern, application.region(), index, visit);
}

}  // namespace regraft
