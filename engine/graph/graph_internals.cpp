#include "engine/graph/graph_internals.h"

#include <algorithm>
#include <iterator>

#include "engine/graph/graph_tables.h"
#include "engine/graph/search.h"

namespace regraft {

const Dialect& GraphInternals::dialect() const { return *graph_.tables_->dialect; }
const OpTable& GraphInternals::ops() const { return *graph_.tables_->ops; }
UseTallies& GraphInternals::use_tallies() const { return graph_.tables_->use_tallies; }

TypeMemo& GraphInternals::type_memo() const { return graph_.tables_->type_memo; }

bool GraphInternals::shares_attributes(NodeId node) const {
  return graph_.tables_->attributes[graph_.at(node).attributes.index()].is_shared;
}

SpellingId GraphInternals::add_spelling(Symbol attribute, std::string_view bytes) const {
  graph_.tables_->spellings.push_back({attribute, bytes});
  return SpellingId(graph_.tables_->spellings.size() - 1);
}

const Spelling& GraphInternals::spelling(SpellingId id) const {
  return graph_.tables_->spellings[id.index()];
}

void GraphInternals::append_nested_nodes(NodeId node, std::vector<NodeId>& nodes) const {
  if (graph_.calls(node).empty()) return;
  const auto append_inner = [this](NodeId holder, std::vector<NodeId>& inner) {
    for (const Call& call : graph_.calls(holder)) {
      if (graph_.owner(call.region) != holder) continue;
      std::ranges::copy(graph_.nodes(call.region), std::back_inserter(inner));
      if (graph_.result(call.region)) inner.push_back(graph_.result(call.region));
    }
  };
  // Regions nest as a tree, in which no node is met twice.
  struct Listing {
    static bool contains(NodeId /*node*/) { return false; }
    void insert(NodeId inner) const { nodes.push_back(inner); }
    std::size_t size() const { return nodes.size(); }
    NodeId operator[](std::size_t index) const { return nodes[index]; }

    std::vector<NodeId>& nodes;
  } listing{nodes};
  const std::size_t first = nodes.size();
  append_inner(node, nodes);
  std::vector<NodeId> scratch;
  close_over(listing, scratch, append_inner, first);
}

bool GraphInternals::is_lazy_call(NodeId node) const {
  return may_have_calls(node) && dialect().is_lazy_call(graph_, node);
}

void GraphInternals::append_predecessors(NodeId node, std::vector<NodeId>& nodes) const {
  const auto append = [&](NodeId source) {
    if (graph_.region(source) == graph_.region(node) && !graph_.is_back_edge(source, node)) {
      nodes.push_back(source);
    }
  };
  for (const UseId use : graph_.operands(node)) {
    if (graph_.value(use)) append(graph_.producer(graph_.value(use)));
  }
  for (const ControlId edge : graph_.control_inputs(node)) append(graph_.source(edge));
  for (const UseId use : graph_.captures(node)) append(graph_.producer(graph_.value(use)));
}

void GraphInternals::append_successors(NodeId node, std::vector<NodeId>& nodes) const {
  const auto append = [&](NodeId target) {
    const NodeId ancestor = graph_.ancestor_in(graph_.region(node), target);
    if (ancestor && !graph_.is_back_edge(node, ancestor)) nodes.push_back(ancestor);
  };
  for (const ValueId value : graph_.outputs(node)) {
    for (const UseId use : graph_.uses(value)) append(graph_.user(use));
  }
  for (const ControlId edge : graph_.control_uses(node)) append(graph_.target(edge));
}

}  // namespace regraft
