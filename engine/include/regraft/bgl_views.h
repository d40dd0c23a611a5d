// Parts of a `Graph` as graphs of the Boost Graph Library. Each is a Bidirectional and a VertexList
// graph, costs nothing to make, and shows the `Graph` as it is when an algorithm runs.
#pragma once

#include <boost/shared_container_iterator.hpp>
#include <boost/smart_ptr/make_shared.hpp>
#include <memory>
#include <vector>

#include "regraft/bgl.h"

namespace regraft {

struct EdgeKinds {
  bool control = true;
  /// Those that close a loop. Without them a region has no cycle.
  bool back = false;
};

/// One region's nodes, and its result node. Where a nested region reads one of their values, the
/// edge ends at the node that holds it.
class RegionView {
 public:
  RegionView(const Graph& graph, RegionId region, EdgeKinds kinds = {})
      : graph_(&graph), region_(region), kinds_(kinds) {}

  const Graph& graph() const { return *graph_; }
  RegionId region() const { return region_; }

  NodeId source(Edge edge) const { return regraft::source(edge, *graph_); }
  NodeId target(Edge edge) const {
    return graph_->ancestor_in(region_, regraft::target(edge, *graph_));
  }
  bool shows(Edge edge) const {
    const NodeId from = source(edge);
    return (edge.use || kinds_.control) && graph_->region(from) == region_ &&
           (kinds_.back || !graph_->is_back_edge(from, target(edge)));
  }

 private:
  const Graph* graph_;
  RegionId region_;
  EdgeKinds kinds_;
};

/// The live regions, with an edge from each to those that its nodes hold or call.
class CallGraph {
 public:
  explicit CallGraph(const Graph& graph) : graph_(&graph) {}

  const Graph& graph() const { return *graph_; }

 private:
  const Graph* graph_;
};

namespace detail {

class RegionVertexIterator : public ForwardIterator<RegionVertexIterator, NodeId> {
 public:
  RegionVertexIterator() = default;
  explicit RegionVertexIterator(const RegionView& view)
      : node_(view.graph().nodes(view.region()).begin()),
        result_(view.graph().result(view.region())) {}

  NodeId dereference() const { return *node_ ? *node_ : result_; }
  bool equal(const RegionVertexIterator& other) const {
    return dereference() == other.dereference();
  }
  void increment() {
    if (*node_) {
      ++node_;
    } else {
      result_ = {};
    }
  }

 private:
  Ring<NodeRecord, NodeId>::Iterator node_;
  NodeId result_;
};

/// A node's own edges and then `captures`, as far as the view shows them.
template <class OwnEdges>
class RegionEdgeIterator : public ForwardIterator<RegionEdgeIterator<OwnEdges>, Edge> {
 public:
  RegionEdgeIterator() = default;
  RegionEdgeIterator(const RegionView& view, NodeId node, std::vector<UseId> captures = {})
      : view_(&view), own_(view.graph(), node) {
    if (!captures.empty()) {
      captures_ = std::make_shared<const std::vector<UseId>>(std::move(captures));
    }
    settle();
  }

  Edge dereference() const { return edge_; }
  bool equal(const RegionEdgeIterator& other) const { return edge_ == other.edge_; }
  void increment() { settle(); }

 private:
  Edge take() {
    if (const Edge edge = *own_; edge != Edge()) {
      ++own_;
      return edge;
    }
    return captures_ && next_ < captures_->size() ? Edge{.use = (*captures_)[next_++]} : Edge();
  }
  void settle() {
    do {
      edge_ = take();
    } while (edge_ != Edge() && !view_->shows(edge_));
  }

  const RegionView* view_ = nullptr;
  OwnEdges own_;
  std::shared_ptr<const std::vector<UseId>> captures_;
  std::size_t next_ = 0;
  Edge edge_;
};

using RegionOutEdges = RegionEdgeIterator<OutEdgeIterator>;
using RegionInEdges = RegionEdgeIterator<InEdgeIterator>;

template <class Element>
using SharedIterator = boost::shared_container_iterator<std::vector<Element>>;

template <class Element>
std::pair<SharedIterator<Element>, SharedIterator<Element>> share(std::vector<Element> elements) {
  return boost::make_shared_container_range(
      boost::make_shared<std::vector<Element>>(std::move(elements)));
}

template <class Vertex, class EdgeType, class Vertices, class OutEdges, class InEdges>
struct ViewTraits : boost::graph_traits<Graph> {
  using vertex_descriptor = Vertex;
  using edge_descriptor = EdgeType;
  using vertex_iterator = Vertices;
  using out_edge_iterator = OutEdges;
  using in_edge_iterator = InEdges;

  static Vertex null_vertex() { return {}; }
};

template <class View>
concept IsView = std::same_as<View, RegionView> || std::same_as<View, CallGraph>;

}  // namespace detail

inline std::pair<detail::RegionVertexIterator, detail::RegionVertexIterator> vertices(
    const RegionView& view) {
  return {detail::RegionVertexIterator(view), {}};
}
/// This bounds the indices, which are those of the whole graph.
inline std::size_t num_vertices(const RegionView& view) { return view.graph().node_limit(); }
inline std::pair<detail::RegionOutEdges, detail::RegionOutEdges> out_edges(NodeId node,
                                                                           const RegionView& view) {
  return {{view, node}, {}};
}
inline std::pair<detail::RegionInEdges, detail::RegionInEdges> in_edges(NodeId node,
                                                                        const RegionView& view) {
  return {{view, node, view.graph().captures(node)}, {}};
}
inline NodeId source(Edge edge, const RegionView& view) { return view.source(edge); }
inline NodeId target(Edge edge, const RegionView& view) { return view.target(edge); }
inline detail::IndexMap<NodeId> get(boost::vertex_index_t /*tag*/, const RegionView& /*view*/) {
  return {};
}

inline auto vertices(const CallGraph& calls) { return detail::share(calls.graph().regions()); }
inline std::size_t num_vertices(const CallGraph& calls) { return calls.graph().region_limit(); }
inline auto out_edges(RegionId region, const CallGraph& calls) {
  std::vector<Call> edges;
  for (const NodeId node : calls.graph().nodes(region)) {
    for (const Call& call : calls.graph().calls(node)) edges.push_back(call);
  }
  return detail::share(std::move(edges));
}
inline auto in_edges(RegionId region, const CallGraph& calls) {
  return detail::share(calls.graph().callers(region));
}
inline RegionId source(const Call& call, const CallGraph& calls) {
  return calls.graph().region(call.node);
}
inline RegionId target(const Call& call, const CallGraph& /*calls*/) { return call.region; }
inline detail::IndexMap<RegionId> get(boost::vertex_index_t /*tag*/, const CallGraph& /*calls*/) {
  return {};
}

template <class Tag, detail::IsView View>
std::size_t out_degree(Id<Tag> vertex, const View& view) {
  const auto [first, last] = out_edges(vertex, view);
  return std::distance(first, last);
}
template <class Tag, detail::IsView View>
std::size_t in_degree(Id<Tag> vertex, const View& view) {
  const auto [first, last] = in_edges(vertex, view);
  return std::distance(first, last);
}
template <class Tag, detail::IsView View>
std::size_t degree(Id<Tag> vertex, const View& view) {
  return in_degree(vertex, view) + out_degree(vertex, view);
}

}  // namespace regraft

template <>
struct boost::graph_traits<regraft::RegionView>
    : regraft::detail::ViewTraits<regraft::NodeId, regraft::Edge,
                                  regraft::detail::RegionVertexIterator,
                                  regraft::detail::RegionOutEdges, regraft::detail::RegionInEdges> {
};

template <>
struct boost::graph_traits<regraft::CallGraph>
    : regraft::detail::ViewTraits<regraft::RegionId, regraft::Call,
                                  regraft::detail::SharedIterator<regraft::RegionId>,
                                  regraft::detail::SharedIterator<regraft::Call>,
                                  regraft::detail::SharedIterator<regraft::Call>> {};

template <regraft::detail::IsView View>
struct boost::graph_traits<const View> : graph_traits<View> {};

template <class View>
requires regraft::detail::IsView<std::remove_const_t<View>>
struct boost::property_map<View, boost::vertex_index_t> {
  using type = regraft::detail::IndexMap<typename graph_traits<View>::vertex_descriptor>;
  using const_type = type;
};
