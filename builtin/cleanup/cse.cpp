#include <algorithm>

#include "builtin/cleanup/cleanup.h"
#include "builtin/cleanup/node_key.h"
#include "regraft/buffers.h"
#include "regraft/hash.h"
#include "regraft/hash_index.h"
#include "regraft/limits.h"

namespace regraft::builtin {
namespace {

/// Whether a node with the same key gives the same values.
bool is_repeatable(const Graph& graph, NodeId node) {
  if (graph.has_side_effects(node)) return false;
  if (graph.is_hidden(node)) return true;
  static const Symbol kDistinct("distinct");
  if (graph.fact(node, kDistinct) == Datum(true)) return false;
  const auto reads_reference = [&](UseId use) {
    return graph.value(use) && is_reference(graph, graph.value(use));
  };
  const auto is_open = [](const Attribute& attribute) { return attribute.value.is_unknown(); };
  return std::ranges::none_of(graph.operands(node), reads_reference) &&
         std::ranges::none_of(graph.attributes(node), is_open);
}

/// Whether twins have their operands in opposite orders, and the op's table entry says that the
/// order shows in this node's result.
bool differs_by_order(const Graph& graph, NodeId node, NodeId twin) {
  static const Symbol kOrderShows("order_shows");
  return graph.operands(node).size() == 2 && graph.operand(node, 0) != graph.operand(twin, 0) &&
         graph.fact(node, kOrderShows) == Datum(true);
}

/// Whether a key can be made for the node, without expanding a tensor past the limit.
bool is_comparable(const Graph& graph, NodeId node) {
  if (graph.is_parameter(node)) return false;
  if (!graph.operands(node).empty() || graph.outputs(node).empty()) return !graph.is_hidden(node);
  const std::optional<Tensor> tensor = graph.constant(graph.output(node));
  return tensor ? tensor->byte_size() <= limits::kTensorBytes : !graph.is_hidden(node);
}

/// Whether the node is an output under a name that no other node could take over.
bool is_needed_by_name(const Graph& graph, NodeId node) {
  for (const ControlId edge : graph.control_uses(node)) {
    if (graph.is_result(graph.target(edge))) return true;
  }
  // An identity is what stands in for a renamed output, and it can stand in for only one. In
  // place of a constant it would be work added, not saved.
  const bool has_stand_in =
      !graph.operands(node).empty() && graph.op(node) != graph.identity_op() &&
      (graph.outputs(node).size() == 1 || !graph.has_implicit_outputs(graph.region(node)));
  return !has_stand_in && std::ranges::any_of(graph.outputs(node), [&](ValueId value) {
    return std::ranges::any_of(graph.uses(value),
                               [&](UseId use) { return graph.is_result(graph.user(use)); });
  });
}

/// Visits nodes in order, so a node's operands are already merged when it is looked up.
class Merger {
 public:
  explicit Merger(Pass& pass)
      : pass_(pass), graph_(pass.graph()), overwritten_(graph_), seen_(graph_.node_count()) {}

  /// Recurses only as deep as subgraphs nest, which readers limit.
  void visit(RegionId region) {
    for (const NodeId node : graph_.nodes(region).to_vector()) {
      if (!graph_.is_live(node)) continue;
      for (const RegionId nested : regions_held_by(node)) visit(nested);
      if (!is_comparable(graph_, node) || is_mutable(node)) continue;
      const NodeId original = find_or_add(node);
      if (original && is_repeatable(graph_, node) && !is_needed_by_name(graph_, node) &&
          !differs_by_order(graph_, node, original)) {
        merge(node, original);
      }
    }
  }

 private:
  /// Whether its outputs can be other than its key says: fed, or written in place.
  bool is_mutable(NodeId node) const {
    return graph_.flow(node) == Flow::Fed ||
           std::ranges::any_of(graph_.outputs(node),
                               [this](ValueId value) { return overwritten_.contains(value); });
  }

  std::vector<RegionId> regions_held_by(NodeId node) const {
    std::vector<RegionId> regions;
    for (const Call& call : graph_.calls(node)) {
      if (graph_.owner(call.region) == node) regions.push_back(call.region);
    }
    return regions;
  }

  /// Goes a depth further only while it meets a different node, so most keys are never hashed in
  /// full. Equal keys take the same path, and so meet. Absent if the node is the first.
  NodeId find_or_add(NodeId node) {
    const NodeKey key(graph_, node);
    std::size_t hash = 0;
    for (int depth = 0;; ++depth) {
      hash = mix(hash, key.hash(depth));
      std::uint32_t& entry = seen_.entry(hash, [](std::uint32_t /*node*/) { return true; });
      const NodeId earlier(entry);
      // The node of a graph that is not around this one has had its turn, and gives up its place.
      if (entry == HashIndex::kAbsent || !graph_.ancestor_in(graph_.region(earlier), node)) {
        entry = node.index();
        return {};
      }
      if (graph_.is_live(earlier) && NodeKey(graph_, earlier) == key) return earlier;
    }
  }

  void merge(NodeId repeat, NodeId original) {
    pass_.apply(repeat, [&](Rewriter& rewriter) {
      for (const ValueId value : graph_.outputs(repeat)) {
        if (graph_.uses(value).empty()) continue;
        rewriter.replace(value, graph_.output(original, graph_.position(value)));
      }
      for (const ControlId edge : graph_.control_uses(repeat)) rewriter.replace(edge, original);
    });
  }

  Pass& pass_;
  const Graph& graph_;
  OverwrittenValues overwritten_;
  HashIndex seen_;
};

}  // namespace

void eliminate_common_subexpressions(Pass& pass) {
  if (pass.graph().buffers() == Buffers::Assigned) {
    pass.warn("cse leaves a scheduled module as it is, since its instructions may work in place");
    return;
  }
  Merger merger(pass);
  for (const RegionId region : pass.graph().regions()) {
    if (!pass.graph().owner(region)) merger.visit(region);
  }
}

}  // namespace regraft::builtin
