#include "engine/analysis/invariants.h"

#include <fmt/core.h>

#include <stdexcept>

#include "engine/graph/id_set.h"

namespace regraft {
namespace {

class InvariantCheck {
 public:
  explicit InvariantCheck(const Graph& graph) : graph_(graph) {}

  void run() {
    const std::vector<RegionId> regions = graph_.regions();
    for (const RegionId region : regions) list(region);
    if (visible_ != graph_.node_count()) {
      throw std::logic_error(
          fmt::format("the graph lists {} nodes, and counts {}", visible_, graph_.node_count()));
    }
    for (const NodeId node : nodes_) list_outgoing_edges(node);
    for (const NodeId node : nodes_) {
      check_operands(node);
      check_control_inputs(node);
      for (const Call& call : graph_.calls(node)) {
        require(graph_.is_live(call.region), node, "calls a graph that is gone");
      }
    }
    for (const RegionId region : regions) {
      const NodeId owner = graph_.owner(region);
      if (owner) require(nodes_.contains(owner), owner, "is gone, but its subgraph is not");
      for (const NodeId parameter : graph_.parameters(region)) {
        require(nodes_.contains(parameter), parameter, "is a parameter, but is gone");
      }
    }
  }

 private:
  void require(bool holds, NodeId node, std::string_view otherwise) const {
    if (!holds) throw std::logic_error(fmt::format("{} {}", graph_.label(node), otherwise));
  }

  void list(RegionId region) {
    NodeId previous;
    for (const NodeId node : graph_.nodes(region)) {
      require(graph_.is_live(node) && graph_.region(node) == region && nodes_.insert(node), node,
              "is in a list where it does not belong");
      require(!previous || graph_.precedes(previous, node), node, "has a position out of order");
      visible_ += graph_.is_hidden(node) ? 0 : 1;
      previous = node;
    }
    if (graph_.result(region)) nodes_.insert(graph_.result(region));
  }

  void list_outgoing_edges(NodeId node) {
    for (const ValueId value : graph_.outputs(node)) {
      for (const UseId use : graph_.uses(value)) {
        require(
            graph_.value(use) == value && nodes_.contains(graph_.user(use)) && uses_.insert(use),
            node, "lists a use that is not one");
      }
    }
    for (const ControlId edge : graph_.control_uses(node)) {
      require(graph_.source(edge) == node && nodes_.contains(graph_.target(edge)) &&
                  controls_.insert(edge),
              node, "lists a control edge that is not one");
    }
  }

  void check_operands(NodeId node) const {
    for (const UseId use : graph_.operands(node)) {
      if (!graph_.value(use)) continue;
      require(uses_.contains(use), node, "reads a value that is gone, or does not know of it");
      check_order(graph_.producer(graph_.value(use)), node);
    }
  }

  void check_control_inputs(NodeId node) const {
    for (const ControlId edge : graph_.control_inputs(node)) {
      require(graph_.target(edge) == node && controls_.contains(edge), node,
              "waits for a node that is gone, or does not know of it");
      check_order(graph_.source(edge), node);
    }
  }

  void check_order(NodeId source, NodeId target) const {
    const NodeId holder = graph_.ancestor_in(graph_.region(source), target);
    require(static_cast<bool>(holder), target, "has an input that is out of its scope");
    require(graph_.precedes(source, holder) || graph_.is_back_edge(source, holder), target,
            "stands before one of its inputs");
  }

  const Graph& graph_;
  NodeSet nodes_;
  IdSet<UseId> uses_;
  IdSet<ControlId> controls_;
  std::size_t visible_ = 0;
};

}  // namespace

void check_invariants(const Graph& graph) { InvariantCheck(graph).run(); }

}  // namespace regraft
