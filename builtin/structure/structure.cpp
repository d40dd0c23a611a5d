#include "builtin/structure/structure.h"

// Before the sparse graph, whose `get` would hide the one that the disjoint sets need.
#include "builtin/structure/contraction.h"

#include <algorithm>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <functional>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "builtin/core/arguments.h"
#include "regraft/dict.h"
#include "regraft/operators.h"

namespace regraft::builtin {
namespace {

using Edges = std::vector<std::pair<std::size_t, std::size_t>>;

/// Numbers data from 0, in the order met.
std::size_t number_of(const Graph* graph, Dict& numbers, const Datum& datum) {
  if (const Datum* const known = numbers.find(graph, datum)) return known->as_int();
  numbers.assign(graph, datum, numbers.entries().size());
  return numbers.entries().size() - 1;
}

Datum reachable(const Sequence& starts, const Datum& leads_to) {
  if (!is_known(leads_to) || !is_known(starts.datum())) return Datum::unknown();
  const Graph* const graph = starts.graph();
  Dict numbers;
  std::vector<std::size_t> sources;
  for (const Datum& start : starts) {
    if (number_of(graph, numbers, start) == sources.size()) sources.push_back(sources.size());
  }
  Edges edges;
  for (const auto& [from, targets] : entries_of(leads_to)) {
    const std::size_t source = number_of(graph, numbers, from);
    for (const Datum& to : targets.as_list())
      edges.emplace_back(source, number_of(graph, numbers, to));
  }

  const std::size_t count = numbers.entries().size();
  const boost::compressed_sparse_row_graph<> links(boost::edges_are_unsorted_multi_pass,
                                                   edges.begin(), edges.end(), count);
  std::vector<boost::default_color_type> colors(count, boost::white_color);
  boost::queue<std::size_t> queue;
  boost::breadth_first_visit(links, sources.begin(), sources.end(), queue,
                             boost::default_bfs_visitor(), colors.data());
  Dict reached;
  for (std::size_t i = 0; i < count; ++i) {
    if (colors[i] != boost::white_color) reached.assign(graph, numbers.entries()[i].first, true);
  }
  return reached;
}

using Keys = std::unordered_map<NodeId, std::size_t>;

void append_groups(const Graph& graph, RegionId region, const Keys& keys, List& groups) {
  const std::vector<NodeId> nodes = graph.nodes(region).to_vector();
  std::unordered_map<NodeId, std::size_t> positions;
  positions.reserve(nodes.size());
  // Such a node is dead on some steps, or in a loop's frame, and a group would spread that.
  std::vector<bool> is_steered(nodes.size());
  Contraction contraction(nodes.size());
  Edges joins;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const NodeId node = nodes[i];
    positions.emplace(node, i);
    const Flow flow = graph.flow(node);
    is_steered[i] = flow == Flow::Choice || flow == Flow::Boundary;
    const auto key = keys.find(node);
    const std::size_t first_join = joins.size();
    const auto follow = [&](NodeId source, bool is_operand) {
      // A value from further out has no position, nor yet has the source of a back edge.
      const auto from = positions.find(source);
      if (from == positions.end()) return;
      contraction.add_edge(from->second, i);
      if (is_steered[from->second]) is_steered[i] = true;
      const auto other = is_operand && key != keys.end() ? keys.find(source) : keys.end();
      if (other != keys.end() && other->second == key->second) joins.emplace_back(from->second, i);
    };
    for (const UseId use : graph.operands(node)) {
      if (graph.value(use)) follow(graph.producer(graph.value(use)), true);
    }
    for (const UseId use : graph.captures(node)) follow(graph.producer(graph.value(use)), false);
    for (const ControlId edge : graph.control_inputs(node)) follow(graph.source(edge), false);
    if (is_steered[i]) joins.resize(first_join);
    // The nearest operand first, since a path from another may lead through it.
    std::sort(joins.begin() + first_join, joins.end(), std::greater());
  }
  contraction.contract(std::move(joins));

  std::vector<List> members(nodes.size());
  std::vector<std::size_t> leaders;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (is_steered[i] || !keys.contains(nodes[i])) continue;
    const std::size_t leader = contraction.leader(i);
    if (members[leader].empty()) leaders.push_back(leader);
    members[leader].emplace_back(nodes[i]);
  }
  for (const std::size_t leader : leaders) groups.emplace_back(std::move(members[leader]));
}

Datum groups(const Graph& graph, const Datum& keyed) {
  if (keyed.is_unknown()) return keyed;
  Dict numbers;
  std::map<RegionId, Keys> keys;
  for (const auto& [member, key] : entries_of(keyed)) {
    const NodeId node =
        member.is(Datum::Kind::Value) ? graph.producer(member.as_value()) : member.as_node();
    keys[graph.region(node)].emplace(node, number_of(&graph, numbers, key));
  }
  List all;
  for (const auto& [region, members] : keys) append_groups(graph, region, members, all);
  return all;
}

}  // namespace

void register_structure(Registry& registry) {
  registry.function("reachable(starts, edges)",
                    "A dict whose keys are the starts and all that a dict of lists leads to.",
                    reachable);
  registry.function("groups(keys)",
                    "Lists of connected nodes with equal keys, each of which can become one node.",
                    groups);
}

}  // namespace regraft::builtin
