#include "builtin/tf/frames.h"

#include <fmt/core.h>

#include <boost/range/iterator_range_core.hpp>

#include "builtin/tf/control_flow.h"
#include "regraft/bgl.h"
#include "regraft/error.h"

namespace regraft::builtin {

Frames::Frames(const Graph& graph) : of_node_(graph.node_limit()), of_inputs_(graph.node_limit()) {
  for (const RegionId region : top_level_graphs(graph)) add_graph(graph, region);
}

void Frames::add_graph(const Graph& graph, RegionId region) {
  const FrameId root(frames_.size());
  frames_.emplace_back();
  // Definitions come before uses, so only the sources of back edges have no frame yet.
  for (const NodeId node : graph.nodes(region)) {
    FrameId frame;
    for (const Edge edge : boost::make_iterator_range(in_edges(node, graph))) {
      if ((frame = of(source(edge, graph)))) break;
    }
    of_inputs_[node.index()] = frame ? frame : root;
    of_node_[node.index()] = frame_after(graph, node, of_inputs(node));
  }
  if (frames_.size() == root.index() + 1) return;

  for (const NodeId node : graph.nodes(region)) {
    NodeId agreeing = node;
    for (const Edge edge : boost::make_iterator_range(in_edges(node, graph))) {
      const NodeId input = source(edge, graph);
      if (of(input) == of_inputs(node)) {
        agreeing = input;
        continue;
      }
      throw Error(fmt::format("'{}' has inputs from different frames: '{}' is {}, and '{}' is {}",
                              graph.label(node), graph.label(agreeing), describe(of_inputs(node)),
                              graph.label(input), describe(of(input))));
    }
  }
}

FrameId Frames::frame_after(const Graph& graph, NodeId node, FrameId frame) {
  switch (flow_op(graph, node)) {
    case FlowOp::Enter: {
      const Datum name = graph.attribute(node, Symbol("frame_name"));
      if (!name.is(Datum::Kind::String) || name.as_string().empty()) {
        throw Error(fmt::format("the Enter '{}' has no frame_name", graph.label(node)));
      }
      const auto [child, is_new] = children_.try_emplace({frame, name.as_string()}, frames_.size());
      if (is_new) frames_.push_back({.name = name.as_string(), .parent = frame, .enter = node});
      return child->second;
    }
    case FlowOp::Exit:
      if (const FrameId parent = (*this)[frame].parent) return parent;
      throw Error(fmt::format("the Exit '{}' is in no loop", graph.label(node)));
    case FlowOp::LoopCond: frames_[frame.index()].loop_conds.push_back(node); return frame;
    default: return frame;
  }
}

std::string Frames::describe(FrameId frame) const {
  return (*this)[frame].parent ? fmt::format("in loop '{}'", (*this)[frame].name) : "in no loop";
}

}  // namespace regraft::builtin
