// Makes `Graph` a model of the Boost Graph Library's Bidirectional and VertexList concepts.
//
// The vertices are the live nodes of every region, hidden ones too. The edges are the uses and the
// control edges, loop back edges included; a subgraph's read of an outer value ends at the reader.
// <regraft/bgl_views.h> has single regions, and the call graph.
#pragma once

#include <boost/graph/graph_traits.hpp>
#include <boost/graph/properties.hpp>
#include <boost/iterator/iterator_facade.hpp>
#include <boost/property_map/property_map.hpp>
#include <utility>

#include "regraft/graph.h"

namespace regraft {

/// One of the two is present.
struct Edge {
  UseId use;
  ControlId control;

  friend bool operator==(Edge, Edge) = default;
};

namespace detail {

template <class Derived, class Element>
using ForwardIterator =
    boost::iterator_facade<Derived, Element, boost::forward_traversal_tag, Element>;

class VertexIterator : public ForwardIterator<VertexIterator, NodeId> {
 public:
  VertexIterator() = default;
  VertexIterator(const Graph& graph, std::size_t index) : graph_(&graph), index_(index) {
    settle();
  }

  NodeId dereference() const { return NodeId(index_); }
  bool equal(const VertexIterator& other) const { return index_ == other.index_; }
  void increment() {
    ++index_;
    settle();
  }

 private:
  void settle() {
    while (index_ < graph_->node_limit() && !graph_->is_live(NodeId(index_))) ++index_;
  }

  const Graph* graph_ = nullptr;
  std::size_t index_ = 0;
};

using ControlIterator = Ring<ControlRecord, ControlId>::Iterator;

class OutEdgeIterator : public ForwardIterator<OutEdgeIterator, Edge> {
 public:
  OutEdgeIterator() = default;
  OutEdgeIterator(const Graph& graph, NodeId node)
      : graph_(&graph), node_(node), control_(graph.control_uses(node).begin()) {
    settle();
  }

  Edge dereference() const { return *use_ ? Edge{.use = *use_} : Edge{.control = *control_}; }
  bool equal(const OutEdgeIterator& other) const { return dereference() == other.dereference(); }
  void increment() {
    if (*use_) {
      ++use_;
      settle();
    } else {
      ++control_;
    }
  }

 private:
  void settle() {
    while (!*use_ && next_output_ < graph_->outputs(node_).size()) {
      use_ = graph_->uses(graph_->output(node_, next_output_++)).begin();
    }
  }

  const Graph* graph_ = nullptr;
  NodeId node_;
  std::size_t next_output_ = 0;
  Ring<UseRecord, UseId>::Iterator use_;
  ControlIterator control_;
};

class InEdgeIterator : public ForwardIterator<InEdgeIterator, Edge> {
 public:
  InEdgeIterator() = default;
  InEdgeIterator(const Graph& graph, NodeId node)
      : graph_(&graph),
        use_(graph.operands(node).begin()),
        uses_end_(graph.operands(node).end()),
        control_(graph.control_inputs(node).begin()) {
    settle();
  }

  Edge dereference() const {
    return use_ != uses_end_ ? Edge{.use = *use_} : Edge{.control = *control_};
  }
  bool equal(const InEdgeIterator& other) const { return dereference() == other.dereference(); }
  void increment() {
    if (use_ != uses_end_) {
      ++use_;
      settle();
    } else {
      ++control_;
    }
  }

 private:
  void settle() {
    while (use_ != uses_end_ && !graph_->value(*use_)) ++use_;
  }

  const Graph* graph_ = nullptr;
  IdRange<UseId>::Iterator use_;
  IdRange<UseId>::Iterator uses_end_;
  ControlIterator control_;
};

template <class IdType>
struct IndexMap {
  using key_type = IdType;
  using value_type = std::size_t;
  using reference = std::size_t;
  using category = boost::readable_property_map_tag;

  friend std::size_t get(IndexMap /*map*/, IdType id) { return id.index(); }
};

}  // namespace detail

inline std::pair<detail::VertexIterator, detail::VertexIterator> vertices(const Graph& graph) {
  return {{graph, 0}, {graph, graph.node_limit()}};
}
/// As for BGL's own filtered graphs, this bounds the indices, so it counts removed nodes too.
inline std::size_t num_vertices(const Graph& graph) { return graph.node_limit(); }

inline std::pair<detail::OutEdgeIterator, detail::OutEdgeIterator> out_edges(NodeId node,
                                                                             const Graph& graph) {
  return {{graph, node}, {}};
}
inline std::pair<detail::InEdgeIterator, detail::InEdgeIterator> in_edges(NodeId node,
                                                                          const Graph& graph) {
  return {{graph, node}, {}};
}

inline std::size_t out_degree(NodeId node, const Graph& graph) {
  return std::distance(detail::OutEdgeIterator(graph, node), {});
}
inline std::size_t in_degree(NodeId node, const Graph& graph) {
  return std::distance(detail::InEdgeIterator(graph, node), {});
}
inline std::size_t degree(NodeId node, const Graph& graph) {
  return in_degree(node, graph) + out_degree(node, graph);
}

inline NodeId source(Edge edge, const Graph& graph) {
  return edge.use ? graph.producer(graph.value(edge.use)) : graph.source(edge.control);
}
inline NodeId target(Edge edge, const Graph& graph) {
  return edge.use ? graph.user(edge.use) : graph.target(edge.control);
}

inline detail::IndexMap<NodeId> get(boost::vertex_index_t /*tag*/, const Graph& /*graph*/) {
  return {};
}

}  // namespace regraft

template <>
struct boost::graph_traits<regraft::Graph> {
  struct traversal_category : bidirectional_graph_tag, vertex_list_graph_tag {};
  using directed_category = bidirectional_tag;
  using edge_parallel_category = allow_parallel_edge_tag;

  using vertex_descriptor = regraft::NodeId;
  using edge_descriptor = regraft::Edge;
  using vertex_iterator = regraft::detail::VertexIterator;
  using out_edge_iterator = regraft::detail::OutEdgeIterator;
  using in_edge_iterator = regraft::detail::InEdgeIterator;
  using adjacency_iterator = void;
  using edge_iterator = void;
  using vertices_size_type = std::size_t;
  using edges_size_type = std::size_t;
  using degree_size_type = std::size_t;

  static vertex_descriptor null_vertex() { return {}; }
};

template <>
struct boost::graph_traits<const regraft::Graph> : graph_traits<regraft::Graph> {};

template <>
struct boost::property_map<regraft::Graph, boost::vertex_index_t> {
  using type = regraft::detail::IndexMap<regraft::NodeId>;
  using const_type = type;
};

template <>
struct boost::property_map<const regraft::Graph, boost::vertex_index_t>
    : property_map<regraft::Graph, vertex_index_t> {};
