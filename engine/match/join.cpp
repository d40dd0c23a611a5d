#include "engine/match/join.h"

#include <algorithm>

#include "engine/match/matcher.h"

namespace regraft {
namespace {

using Kind = Pattern::Kind;
using Visit = JoinFinder::Visit;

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

}  // namespace

bool JoinFinder::find(const Pattern& pattern, RegionId region, std::size_t first_draft,
                      Visit visit) {
  const Join join(graph_, bindings_);
  if (join.cost(pattern) != Join::kUntied) return join.walk(pattern, visit);
  for (; indexed_ < first_draft; ++indexed_) {
    const NodeId node(indexed_);
    if (!graph_.is_live(node)) continue;
    nodes_[{graph_.region(node).index(), graph_.op(node).id()}].push_back(node);
  }
  return visit_by_op(pattern, region, visit);
}

bool JoinFinder::visit_by_op(const Pattern& pattern, RegionId region, Visit visit) const {
  if (pattern.kind == Kind::As || pattern.kind == Kind::Output) {
    return visit_by_op(pattern.parts[0], region, visit);
  }
  if (pattern.kind == Kind::Alternatives) {
    return std::ranges::any_of(
        pattern.parts, [&](const Pattern& part) { return visit_by_op(part, region, visit); });
  }
  if (pattern.kind != Kind::Op || pattern.name.empty()) {
    const auto nodes = graph_.nodes(region);
    return std::any_of(nodes.begin(), nodes.end(), visit);
  }
  const auto found = nodes_.find({region.index(), pattern.name.id()});
  return found != nodes_.end() && std::ranges::any_of(found->second, [&](NodeId node) {
           return graph_.is_live(node) && visit(node);
         });
}

}  // namespace regraft
