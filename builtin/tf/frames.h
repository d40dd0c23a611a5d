#pragma once

#include <map>
#include <string>
#include <vector>

#include "regraft/graph.h"

namespace regraft::builtin {

using FrameId = Id<struct FrameTag>;

/// One loop, or what is outside every loop.
struct Frame {
  std::string name;
  /// Absent for a graph's root frame.
  FrameId parent;
  /// The first node that leads into it.
  NodeId enter;
  std::vector<NodeId> loop_conds;
};

/// The loop that each node of the top-level graphs is in. A frame's id is greater than its
/// parent's.
class Frames {
 public:
  /// Throws `Error`, naming the nodes, if the loops are not properly nested.
  explicit Frames(const Graph& graph);

  std::size_t size() const { return frames_.size(); }
  const Frame& operator[](FrameId frame) const { return frames_[frame.index()]; }
  /// The frame of a node's outputs and of the control edges out of it. Absent in a function.
  FrameId of(NodeId node) const {
    return node.index() < of_node_.size() ? of_node_[node.index()] : FrameId();
  }
  /// The frame of a node's inputs, which for an `Enter` or an `Exit` is another.
  FrameId of_inputs(NodeId node) const { return of_inputs_[node.index()]; }

 private:
  void add_graph(const Graph& graph, RegionId region);
  FrameId frame_after(const Graph& graph, NodeId node, FrameId frame);
  std::string describe(FrameId frame) const;

  std::vector<Frame> frames_;
  std::map<std::pair<FrameId, std::string>, FrameId> children_;
  std::vector<FrameId> of_node_;
  std::vector<FrameId> of_inputs_;
};

}  // namespace regraft::builtin
