#include "engine/match/node_index.h"

#include <algorithm>

namespace regraft {
namespace {

/// The bucket of all but strings and numbers. A tensor, for one, may equal either.
constexpr std::size_t kOther = SIZE_MAX;

/// Agrees with `==`, which may compare numbers at single precision.
std::size_t bucket_of(const Datum& value) {
  if (value.is_number()) return std::hash<float>()(static_cast<float>(value.as_float()));
  return value.is(Datum::Kind::String) ? std::hash<std::string>()(value.as_string()) : kOther;
}

template <class Nodes>
bool visit_live(const Graph& graph, const Nodes& nodes, NodeIndex::Visit visit) {
  return std::ranges::any_of(nodes,
                             [&](NodeId node) { return graph.is_live(node) && visit(node); });
}

}  // namespace

void NodeIndex::extend(std::size_t first_draft) {
  for (; indexed_ < first_draft; ++indexed_) {
    const NodeId node(indexed_);
    if (!graph_.is_live(node)) continue;
    nodes_[{graph_.region(node).index(), graph_.op(node).id()}].push_back(node);
  }
}

void NodeIndex::note_changes(const NodeSet& nodes) {
  if (changed_.empty()) return;
  for (const NodeId node : nodes) {
    const auto found = changed_.find({graph_.region(node).index(), graph_.op(node).id()});
    if (found != changed_.end()) found->second.push_back(node);
  }
}

std::span<const NodeId> NodeIndex::nodes_of(RegionId region, Symbol op) const {
  const auto found = nodes_.find({region.index(), op.id()});
  return found == nodes_.end() ? std::span<const NodeId>() : found->second;
}

bool NodeIndex::visit(RegionId region, Symbol op, Visit visit) const {
  return visit_live(graph_, nodes_of(region, op), visit);
}

bool NodeIndex::visit(RegionId region, Symbol op, Symbol attribute, const Datum& value,
                      Visit visit) {
  const std::size_t wanted = bucket_of(value);
  if (wanted == kOther) return visit_live(graph_, nodes_of(region, op), visit);

  Table& table = tables_[{region.index(), op.id(), attribute.id()}];
  const auto file = [&](std::span<const NodeId> nodes, std::size_t& filed) {
    for (; filed < nodes.size(); ++filed) {
      if (!graph_.is_live(nodes[filed])) continue;
      const Datum found = graph_.attribute(nodes[filed], attribute);
      if (!found.is_none()) table.buckets[bucket_of(found)].insert(nodes[filed]);
    }
  };
  file(nodes_of(region, op), table.nodes_filed);
  file(changed_[{region.index(), op.id()}], table.changes_filed);
  return visit_live(graph_, table.buckets[wanted], visit) ||
         visit_live(graph_, table.buckets[kOther], visit);
}

}  // namespace regraft
