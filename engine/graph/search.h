// BGL's searches, for the engine's need of them: they start anywhere, stop early, and cost only
// what they reach. Where new nodes or pending edits count too, no view of the graph has the edges,
// so a function gives them: `expand(vertex, targets)` appends where the edges of `vertex` lead.
#pragma once

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/reverse_graph.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

#include "regraft/bgl_views.h"

namespace regraft {

/// A colour map for a search that reaches few of the vertices.
template <class Vertex>
using SparseColors = std::unordered_map<Vertex, boost::default_color_type>;

/// A colour map that keeps nothing, for a search without cycles whose visitor records what is done.
template <class Vertex, class IsDone>
struct DoneColors {
  using key_type = Vertex;
  using value_type = boost::default_color_type;
  using reference = value_type;
  using category = boost::read_write_property_map_tag;

  friend value_type get(const DoneColors& map, Vertex vertex) {
    return map.is_done(vertex) ? boost::black_color : boost::white_color;
  }
  friend void put(const DoneColors& /*map*/, Vertex /*vertex*/, value_type /*color*/) {}

  IsDone is_done;
};

template <class Vertex, class IsDone>
DoneColors<Vertex, IsDone> done_colors(IsDone is_done) {
  return {is_done};
}

namespace search {

template <class Event, class Visit>
struct EventVisitor {
  using event_filter = Event;
  void operator()(auto subject, const auto& /*graph*/) const { visit(subject); }

  Visit visit;
};

/// An incidence graph that is unfolded as a search goes.
template <class Vertex, class Expand>
struct Unfolding {
  using vertex_descriptor = Vertex;
  using edge_descriptor = std::pair<Vertex, Vertex>;
  using directed_category = boost::directed_tag;
  using edge_parallel_category = boost::allow_parallel_edge_tag;
  using traversal_category = boost::incidence_graph_tag;
  using degree_size_type = std::size_t;

  /// By index, since the targets grow while it is in use.
  struct out_edge_iterator : detail::ForwardIterator<out_edge_iterator, edge_descriptor> {
    edge_descriptor dereference() const { return {source, (*targets)[index]}; }
    bool equal(const out_edge_iterator& other) const { return index == other.index; }
    void increment() { ++index; }

    const std::vector<Vertex>* targets = nullptr;
    Vertex source;
    std::size_t index = 0;
  };

  friend std::pair<out_edge_iterator, out_edge_iterator> out_edges(Vertex vertex,
                                                                   const Unfolding& graph) {
    std::vector<Vertex>& targets = *graph.targets;
    if (graph.is_breadth_first) targets.clear();
    const std::size_t first = targets.size();
    (*graph.expand)(vertex, targets);
    return {{{}, &targets, vertex, first}, {{}, &targets, vertex, targets.size()}};
  }
  friend std::size_t out_degree(Vertex vertex, const Unfolding& graph) {
    const auto [first, last] = out_edges(vertex, graph);
    return last.index - first.index;
  }
  friend Vertex source(edge_descriptor edge, const Unfolding& /*graph*/) { return edge.first; }
  friend Vertex target(edge_descriptor edge, const Unfolding& /*graph*/) { return edge.second; }

  const Expand* expand;
  std::vector<Vertex>* targets;
  /// Such a search is done with one vertex's edges when it asks for the next one's.
  bool is_breadth_first;
};

/// The members of an ordered set from some index on, as a queue.
template <class Set, class Vertex>
struct Frontier {
  void push(Vertex vertex) { set.insert(vertex); }
  Vertex top() const { return set[next]; }
  void pop() { ++next; }
  bool empty() const { return next == set.size(); }

  Set& set;
  std::size_t next;
};

}  // namespace search

/// Adds to an ordered set, breadth first, all that its members from index `first` on lead to.
/// `scratch` is for the targets, so that a caller can keep its memory.
template <class Set, class Vertex, class Expand>
void close_over(Set& set, std::vector<Vertex>& scratch, const Expand& expand,
                std::size_t first = 0) {
  search::Frontier<Set, Vertex> frontier{set, first};
  const Vertex* const no_sources = nullptr;
  boost::breadth_first_visit(search::Unfolding<Vertex, Expand>{&expand, &scratch, true}, no_sources,
                             no_sources, frontier, boost::default_bfs_visitor(),
                             done_colors<Vertex>([&](Vertex v) { return set.contains(v); }));
}

/// For `visit_from`: calls `visit` with the vertex or edge at an event such as `on_finish_vertex`.
/// Several are given as nested pairs.
template <class Event, class Visit>
search::EventVisitor<Event, Visit> at_event(Visit visit) {
  return {visit};
}

/// Searches depth first from `start`, unless that has been reached before.
template <class BglGraph, class Vertex, class Colors, class Events = boost::null_visitor>
void visit_from(const BglGraph& graph, Vertex start, const Colors& colors, Events events = {}) {
  if (get(colors, start) != boost::white_color) return;
  boost::depth_first_visit(graph, start, boost::make_dfs_visitor(events), colors);
}

/// The graph that `expand` gives, for `visit_from`. Both arguments must outlive it.
template <class Vertex, class Expand>
search::Unfolding<Vertex, Expand> unfolding(const Expand& expand, std::vector<Vertex>& scratch) {
  scratch.clear();
  return {&expand, &scratch, false};
}

}  // namespace regraft
