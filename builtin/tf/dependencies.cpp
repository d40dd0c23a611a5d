#include "builtin/tf/dependencies.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/range/iterator_range_core.hpp>

#include "builtin/tf/control_flow.h"
#include "regraft/bgl.h"

namespace regraft::builtin {
namespace {

using Vertex = Dependencies::Vertex;
using Arcs = std::vector<std::pair<Vertex, Vertex>>;
using Rows =
    boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                       boost::no_property, Vertex, Vertex>;

Rows make_rows(const Arcs& arcs, Vertex size) {
  return {boost::edges_are_unsorted_multi_pass, arcs.begin(), arcs.end(), size};
}

std::span<const Vertex> row(const Rows& rows, Vertex vertex) {
  const auto [begin, end] = adjacent_vertices(vertex, rows);
  return {begin, end};
}

Arcs list_arcs(const Graph& graph, const Frames& frames, const Collectives& collectives,
               Vertex first_instance) {
  const auto loop = [&](NodeId node) {
    return graph.node_limit() + frames.of_inputs(node).index();
  };
  Arcs arcs;
  for (const NodeId node : graph.nodes(collectives.region)) {
    for (const Edge edge : boost::make_iterator_range(in_edges(node, graph))) {
      const NodeId input = source(edge, graph);
      if (flow_op(graph, input) != FlowOp::NextIteration)
        arcs.emplace_back(input.index(), node.index());
    }
    if (flow_op(graph, node) == FlowOp::NextIteration) arcs.emplace_back(node.index(), loop(node));
    if (flow_op(graph, node) == FlowOp::Exit) arcs.emplace_back(loop(node), node.index());
  }
  for (const auto& [first, second] : collectives.waits)
    arcs.emplace_back(first.index(), second.index());

  std::vector<Vertex> instance_of(first_instance);
  const std::size_t plain_count = arcs.size();
  for (const std::vector<Member>& lane : collectives.lanes) {
    for (const Member& member : lane) {
      instance_of[member.node.index()] = first_instance + member.instance;
      arcs.emplace_back(first_instance + member.instance, member.node.index());
    }
  }
  for (std::size_t i = 0; i < plain_count; ++i) {
    const auto [from, to] = arcs[i];
    if (instance_of[to] != 0) arcs.emplace_back(from, instance_of[to]);
  }
  return arcs;
}

/// Lists vertices as their searches finish. Meeting one that has not finished is a cycle.
class Finisher : public boost::default_dfs_visitor {
 public:
  struct Cycle {
    std::vector<Vertex> vertices;
  };

  Finisher(std::vector<Vertex>& finished, std::vector<Vertex>& path)
      : finished_(&finished), path_(&path) {}

  void discover_vertex(Vertex vertex, const Rows& /*rows*/) { path_->push_back(vertex); }
  void finish_vertex(Vertex vertex, const Rows& /*rows*/) {
    path_->pop_back();
    finished_->push_back(vertex);
  }
  void back_edge(Rows::edge_descriptor edge, const Rows& rows) {
    throw Cycle{{std::ranges::find(*path_, target(edge, rows)), path_->end()}};
  }

 private:
  std::vector<Vertex>* finished_;
  std::vector<Vertex>* path_;
};

template <class Roots>
std::vector<Vertex> finishing_order(const Rows& rows, const Roots& roots) {
  std::vector<Vertex> finished;
  std::vector<Vertex> path;
  std::vector<boost::default_color_type> colors(num_vertices(rows), boost::white_color);
  finished.reserve(colors.size());
  for (const Vertex root : roots) {
    if (colors[root] != boost::white_color) continue;
    boost::depth_first_visit(rows, root, Finisher(finished, path), colors.data());
  }
  return finished;
}

/// `cycle` runs against the edges.
[[noreturn]] void refuse_cycle(const Graph& graph, const Collectives& collectives,
                               std::vector<Vertex> cycle, Vertex first_instance) {
  constexpr std::size_t kMostShown = 12;
  std::ranges::reverse(cycle);
  std::vector<bool> is_member(graph.node_limit());
  for (const std::vector<Member>& lane : collectives.lanes) {
    for (const Member& member : lane) is_member[member.node.index()] = true;
  }
  std::vector<std::string> steps;
  for (const Vertex vertex : cycle) {
    if (steps.size() == kMostShown) break;
    if (vertex >= first_instance) {
      const Instance& instance = collectives.instances[vertex - first_instance];
      std::vector<std::string> names;
      for (const Member& member : instance.members) {
        if (names.size() < kMostShown) names.push_back(graph.label(member.node));
      }
      steps.push_back(fmt::format("instance {} ('{}')", instance.key, fmt::join(names, "', '")));
    } else if (vertex < is_member.size() && is_member[vertex]) {
      steps.push_back(fmt::format("'{}'", graph.label(NodeId(vertex))));
    }
  }
  if (steps.empty())
    steps.push_back(fmt::format("'{}'", graph.label(NodeId(std::ranges::min(cycle)))));
  throw Error(
      fmt::format("no order can work, because these wait for each other in a cycle: {} -> {}",
                  fmt::join(steps, " -> "), steps.front()));
}

}  // namespace

struct Dependencies::Edges {
  Rows forward;
  Rows reverse;
};

Dependencies::Dependencies(const Graph& graph, const Frames& frames, const Collectives& collectives)
    : first_instance_(graph.node_limit() + frames.size()), edges_(std::make_unique<Edges>()) {
  const Vertex size = vertex_of(collectives.instances.size());
  Arcs arcs = list_arcs(graph, frames, collectives, first_instance_);
  edges_->forward = make_rows(arcs, size);
  for (auto& [from, to] : arcs) std::swap(from, to);
  edges_->reverse = make_rows(arcs, size);
  try {
    order_ =
        finishing_order(edges_->reverse, boost::make_iterator_range(vertices(edges_->reverse)));
  } catch (const Finisher::Cycle& cycle) {
    refuse_cycle(graph, collectives, cycle.vertices, first_instance_);
  }
}

Dependencies::~Dependencies() = default;

std::span<const Vertex> Dependencies::predecessors(Vertex vertex) const {
  return row(edges_->reverse, vertex);
}

std::span<const Vertex> Dependencies::successors(Vertex vertex) const {
  return row(edges_->forward, vertex);
}

std::vector<Vertex> Dependencies::postorder() const {
  return finishing_order(edges_->forward, order_);
}

}  // namespace regraft::builtin
