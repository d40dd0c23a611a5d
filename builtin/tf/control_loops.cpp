#include "builtin/tf/control_loops.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/range/iterator_range_core.hpp>
#include <set>

#include "builtin/tf/control_flow.h"
#include "regraft/bgl.h"

namespace regraft::builtin {
namespace {

constexpr std::string_view kMarker = "_control_loop";

struct Site {
  FrameId frame;
  Symbol device;

  /// Outer frames come first.
  friend bool operator<(const Site& a, const Site& b) {
    return a.frame != b.frame ? a.frame < b.frame : a.device.str() < b.device.str();
  }
};

void check_frames(const Graph& graph, const Frames& frames) {
  std::map<std::pair<RegionId, std::string_view>, NodeId> enters;
  for (const FrameId id : IdRange<FrameId>(0, frames.size())) {
    const Frame& frame = frames[id];
    if (!frame.parent) continue;
    const auto [first, is_new] =
        enters.try_emplace({graph.region(frame.enter), frame.name}, frame.enter);
    if (!is_new) {
      throw Error(fmt::format("'{}' and '{}' enter the loop '{}' from different frames",
                              graph.label(first->second), graph.label(frame.enter), frame.name));
    }
    if (frame.loop_conds.size() > 1) {
      throw Error(fmt::format("the loop '{}' has several LoopConds: '{}' and '{}'", frame.name,
                              graph.label(frame.loop_conds[0]), graph.label(frame.loop_conds[1])));
    }
  }
}

/// Finds where control loops are needed.
class Planner {
 public:
  Planner(const Graph& graph, const Frames& frames) : graph_(graph), frames_(frames) {}

  std::set<Site> plan() {
    for (const RegionId region : top_level_graphs(graph_)) {
      for (const NodeId node : graph_.nodes(region)) {
        if (!frames_[frames_.of_inputs(node)].parent) continue;
        for (const Edge edge : boost::make_iterator_range(in_edges(node, graph_))) {
          visit(source(edge, graph_), node);
        }
      }
    }
    while (!senders_.empty()) {
      const Site sender = senders_.back();
      senders_.pop_back();
      // It must run once per iteration of each loop around it, by a real Merge if it has one.
      for (FrameId frame = sender.frame; frames_[frame].parent; frame = frames_[frame].parent) {
        if (!checked_.insert({frame, sender.device}).second) break;
        if (!iterating_.contains({frame, sender.device})) require({frame, sender.device});
      }
    }
    return std::move(needed_);
  }

 private:
  void visit(NodeId from, NodeId to) {
    const FrameId frame = frames_.of(from);
    if (graph_.device(from) == graph_.device(to)) {
      if (graph_.is_back_edge(from, to)) iterating_.insert({frame, graph_.device(to)});
      return;
    }
    const FlowOp op = flow_op(graph_, from);
    if (op == FlowOp::NextIteration ||
        (op == FlowOp::Enter && graph_.attribute(from, Symbol("is_constant")) != Datum(true))) {
      throw Error(fmt::format(
          "'{}' has a value in only some iterations, so it cannot be sent to '{}' on {}",
          graph_.label(from), graph_.label(to), graph_.device(to).str()));
    }
    require({frame, graph_.device(to)});
    senders_.push_back({frame, graph_.device(from)});
  }

  void require(Site site) {
    for (; frames_[site.frame].parent && needed_.insert(site).second;
         site.frame = frames_[site.frame].parent) {
      const Frame& frame = frames_[site.frame];
      if (frame.loop_conds.empty()) {
        throw Error(fmt::format("the loop '{}', entered by '{}', reaches {} but has no LoopCond",
                                frame.name, graph_.label(frame.enter), site.device.str()));
      }
      const Symbol decider = graph_.device(frame.loop_conds.front());
      if (decider != site.device) senders_.push_back({site.frame, decider});
    }
  }

  const Graph& graph_;
  const Frames& frames_;
  std::set<Site> needed_;
  /// Where a `NextIteration` feeds a `Merge`.
  std::set<Site> iterating_;
  std::vector<Site> senders_;
  std::set<Site> checked_;
};

/// Gives the `Merge`. `outer` is that of the enclosing control loop, if there is one.
NodeId build_loop(Rewriter& rewriter, const Frame& frame, Symbol device, NodeId outer) {
  const Graph& graph = rewriter.graph();
  const auto build = [&](std::string_view op, std::vector<ValueId> operands,
                         Attributes attributes) {
    return rewriter.build({.op = Symbol(op),
                           .operands = std::move(operands),
                           .attributes = std::move(attributes),
                           .device = device,
                           .name = fmt::format("{}/control_loop/{}", frame.name, op),
                           .anchored = false});
  };
  const Symbol width("parallel_iterations");
  const NodeId start =
      outer ? outer
            : build("Const", {}, {{Symbol("value"), Tensor::from_bytes(DType::F32, {0}, "")}});
  const ValueId enter = graph.output(
      build("Enter", {graph.output(start)},
            {{Symbol("frame_name"), frame.name}, {width, graph.attribute(frame.enter, width)}}));
  const NodeId merge = build("Merge", {enter, enter}, {{Symbol(kMarker), true}});
  const NodeId choice =
      build("Switch", {graph.output(merge), graph.output(frame.loop_conds.front())}, {});
  const NodeId next = build("NextIteration", {graph.output(choice, 1)}, {});
  rewriter.replace(graph.operands(merge)[1], graph.output(next));
  rewriter.keep(merge);
  return merge;
}

}  // namespace

ControlLoops::ControlLoops(Session& session) : frames_(session.graph()) {
  const Graph& graph = session.graph();
  const Symbol marker(kMarker);
  for (const RegionId region : top_level_graphs(graph)) {
    for (const NodeId node : graph.nodes(region)) {
      if (flow_op(graph, node) == FlowOp::Merge && !graph.attribute(node, marker).is_none()) {
        add(frames_.of(node), graph.device(node), node);
      }
    }
  }
}

NodeId ControlLoops::merge(FrameId frame, Symbol device) const {
  const auto found = merges_.find({frame, device.id()});
  return found != merges_.end() ? found->second : NodeId();
}

void add_control_loops(Pass& pass) {
  const Graph& graph = pass.graph();
  ControlLoops loops(pass);
  check_frames(graph, loops.frames());
  for (const Site& site : Planner(graph, loops.frames()).plan()) {
    if (loops.merge(site.frame, site.device)) continue;
    const Frame& frame = loops.frames()[site.frame];
    const bool is_built = pass.apply(frame.loop_conds.front(), [&](Rewriter& rewriter) {
      const NodeId outer = loops.merge(frame.parent, site.device);
      loops.add(site.frame, site.device, build_loop(rewriter, frame, site.device, outer));
    });
    if (!is_built) {
      throw Error(fmt::format("cannot make {} follow the LoopCond '{}'", site.device.str(),
                              graph.label(frame.loop_conds.front())));
    }
  }
}

}  // namespace regraft::builtin
