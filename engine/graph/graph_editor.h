#pragma once

#include <span>
#include <string>
#include <string_view>

#include "regraft/graph.h"

namespace regraft {

/// A node as a reader finds it. The texts must live as long as the graph.
struct NodeInit {
  Symbol op;
  std::size_t operand_count = 0;
  std::size_t output_count = 1;
  std::string_view name;
  /// What `Dialect::decode_attributes` and the writer will be given; under 4 GiB.
  std::string_view source;
  Symbol device;
  bool hidden = false;
};

/// Unchecked changes to a graph's structure, for readers and for the engine's commit step.
class GraphEditor {
 public:
  explicit GraphEditor(Graph& graph) : graph_(graph) {}

  // For readers.

  void reserve(std::size_t nodes, std::size_t values, std::size_t uses);
  /// A copy of `text` that lives as long as the graph.
  std::string_view store(std::string_view text);
  /// The first region is the main one until another is chosen. A reader must give each its result.
  RegionId add_region(std::string_view name);
  void set_main_region(RegionId region) { graph_.main_region_ = region; }
  /// Lets `Graph::find_function` find the region by its name.
  void declare_function(RegionId region);
  /// Appends a node whose operands are all absent.
  NodeId add_node(RegionId region, const NodeInit& init);
  /// Makes the node the region's next parameter. A parameter is never removed.
  void add_parameter(NodeId node);
  /// Gives the region its result node. See `GraphInternals::has_implicit_outputs`.
  NodeId set_results(RegionId region, std::span<const ValueId> values, bool implicit = false);
  /// Links the use to `value`, which may be absent, after unlinking it from its old one.
  void set_operand(UseId use, ValueId value);
  ControlId add_control(NodeId source, NodeId target);
  /// Records that the node calls a function. Its attribute should decode to a `RegionId`, or to a
  /// `FunctionRef` of the region's name.
  void add_call(NodeId node, Symbol attribute, RegionId region);
  /// As `add_call`, for a region that the node holds and that may read the values around it.
  void nest(NodeId node, Symbol attribute, RegionId region);
  void set_name(ValueId value, std::string_view name);
  void declare_type(ValueId value, Type type);
  /// Gives the node attributes that need no decoding.
  void set_attributes(NodeId node, Attributes attributes);
  /// Puts definitions before uses, moving as little as it can. A reader must call this unless its
  /// format guarantees that order. Throws `Error`, naming the nodes, if there is a cycle.
  void sort(RegionId region);
  void set_op_table(std::shared_ptr<const OpTable> ops);

  // For the engine. A draft is a node that knows its operands but is in no list.

  NodeId add_draft(RegionId region, const NodeInit& init, std::span<const ValueId> operands,
                   NodeId origin);
  /// A region that copies none, and any copy of that, has no origin.
  RegionId add_draft_region(RegionId original);
  /// Names a finished draft region, and tells the dialect of it.
  void declare_new_function(RegionId region, std::string_view name);
  /// Its listed nodes must be gone.
  void remove_function(RegionId region);
  /// Frees the weights of a removed node that rules built, such as a step in a chain of folds.
  void drop_large_tensors(NodeId node);
  bool was_ever_called(RegionId region) const;
  /// Makes the draft its region's result node.
  void set_draft_result(NodeId node);
  /// Changes what an unlinked use will read.
  void set_draft_operand(UseId use, ValueId value) { at(use).value = value; }

  struct Checkpoint {
    std::size_t nodes = 0;
    std::size_t values = 0;
    std::size_t uses = 0;
    std::size_t controls = 0;
    std::size_t regions = 0;

    friend bool operator==(const Checkpoint&, const Checkpoint&) = default;
  };
  Checkpoint checkpoint() const {
    return {graph_.nodes_.size(), graph_.values_.size(), graph_.uses_.size(),
            graph_.controls_.size(), graph_.regions_.size()};
  }
  /// Drops the drafts made since; none of them may be linked.
  void discard_since(const Checkpoint& checkpoint);

  // Linking and unlinking keep ids and endpoints, and `before` restores a place in the list (absent
  // is the end), so that a failed commit can be undone exactly. Each `unlink` gives that place.

  void link(NodeId node, NodeId before);
  NodeId unlink(NodeId node);
  void link(UseId use, ValueId value, UseId before = {});
  UseId unlink(UseId use);
  ControlId add_draft_control(NodeId source, NodeId target);
  void link_source(ControlId edge, NodeId source, ControlId before = {});
  ControlId unlink_source(ControlId edge);
  void link_target(ControlId edge, NodeId target, ControlId before = {});
  ControlId unlink_target(ControlId edge);
  /// The node after this one in its region, or the use after this one of its value; absent at the
  /// end.
  NodeId next(NodeId node) const;
  UseId next(UseId use) const;

  /// Each is final: it links a draft and its operands, or moves a use, and marks what has changed.
  void place(NodeId draft, NodeId before);
  void rewire(UseId use, ValueId value);

  void set_live(NodeId node, bool live);
  void set_live(RegionId region, bool live) { at(region).live = live; }
  /// Lists the calls of a draft among its regions' callers.
  void register_calls(NodeId node);
  void set_calls(NodeId node, std::vector<Call> calls);
  void set_device(NodeId node, Symbol device) { at(node).device = device; }
  void set_name(NodeId node, std::string_view name) { at(node).name = detail::Text(name); }
  void mark_rewired(NodeId node);
  void mark_edited(NodeId node);
  void mark_changed(RegionId region);
  /// Each moves the later ones up. The parameter must be unused, and stays in its region.
  void remove_operand(UseId use);
  void remove_parameter(NodeId node);
  /// Has the dialect tidy the graph.
  void tidy();
  /// See `VersionedDialect::raise_version`.
  void raise_opset(int version);
  void advance_revision() { ++graph_.revision_; }
  /// Makes the node's inferred types, or every node's, be inferred again when next asked for.
  /// Static types stay, since no rewrite can make more of them known.
  void forget_inferred_types(NodeId node);
  void forget_inferred_types();
  void forget_declared_type(ValueId value) { at(value).type_state = detail::TypeState::Pending; }

 private:
  detail::NodeRecord& at(NodeId node) { return graph_.nodes_[node.index()]; }
  detail::ValueRecord& at(ValueId value) { return graph_.values_[value.index()]; }
  detail::UseRecord& at(UseId use) { return graph_.uses_[use.index()]; }
  detail::ControlRecord& at(ControlId edge) { return graph_.controls_[edge.index()]; }
  detail::RegionRecord& at(RegionId region) { return graph_.regions_[region.index()]; }

  NodeId allocate(RegionId region, const NodeInit& init);
  void assign_position(NodeId node);
  void undeclare_function(RegionId region);

  Graph& graph_;
};

}  // namespace regraft
