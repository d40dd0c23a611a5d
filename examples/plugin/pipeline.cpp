// A plugin that helps rules split a graph into pipeline stages. It has one builtin of each kind.

#include <regraft/plugin.h>

#include <algorithm>
#include <stdexcept>

namespace {

using namespace regraft;

/// How many nodes lie on the longest path to each node of the main graph.
class Depths {
 public:
  explicit Depths(Session& session) : depths_(session.graph().node_limit()) {
    const Graph& graph = session.graph();
    // Nodes are listed after those that they read.
    for (const NodeId node : graph.nodes(graph.main_region())) {
      std::int64_t& depth = depths_[node.index()];
      for (const UseId use : graph.operands(node)) {
        if (const ValueId value = graph.value(use)) {
          depth = std::max(depth, of(graph.producer(value)) + 1);
        }
      }
      greatest_ = std::max(greatest_, depth);
    }
  }

  std::int64_t of(NodeId node) const { return depths_.at(node.index()); }
  std::int64_t greatest() const { return greatest_; }

 private:
  std::vector<std::int64_t> depths_;
  std::int64_t greatest_ = 0;
};

std::int64_t stage(Cached<Depths> depths, NodeId node, std::int64_t stages) {
  if (stages < 1) throw std::invalid_argument("there must be at least one stage");
  return depths->of(node) * stages / (depths->greatest() + 1);
}

void move_with_constants(Rewriter& rewriter, NodeId node, const std::string& device) {
  const Graph& graph = rewriter.graph();
  rewriter.set_device(node, Symbol(device));
  for (const UseId use : graph.operands(node)) {
    const ValueId value = graph.value(use);
    if (value && graph.constant(value) && graph.uses(value).single()) {
      rewriter.set_device(graph.producer(value), Symbol(device));
    }
  }
}

void record_depths(Pass& pass, const std::string& attribute) {
  const Graph& graph = pass.graph();
  // A copy of its own, since each edit below ends the life of the cached one.
  const Depths depths = pass.analysis<Depths>();
  for (const NodeId node : graph.nodes(graph.main_region()).to_vector()) {
    pass.apply(node, [&](Rewriter& rewriter) {
      rewriter.set_attribute(node, Symbol(attribute), depths.of(node));
    });
  }
}

Attributes report_depth(Cached<Depths> depths) { return {{Symbol("depth"), depths->greatest()}}; }

}  // namespace

REGRAFT_PLUGIN(registry) {
  registry.function("stage(node, stages)", "The pipeline stage of a node, from 0.", stage);
  registry.action("move_with_constants(node, device)",
                  "Moves a node, and the constants that only it reads.", move_with_constants);
  registry.pass("record_depths(attribute)", "Writes each node's depth into it.", record_depths);
  registry.analysis("depth", "The length of the graph's longest path.", report_depth);
}
