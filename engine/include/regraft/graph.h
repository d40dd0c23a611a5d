#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/datum.h"
#include "regraft/detail/arena.h"

namespace regraft {

class Dialect;
class OpTable;
struct OpInfo;

/// A node's reference to a region, made by one of its attributes.
struct Call {
  NodeId node;
  /// The attribute's name; "op" where the op itself names a function.
  Symbol attribute;
  RegionId region;

  friend bool operator==(const Call&, const Call&) = default;
};

/// What depending on a node means, beyond reading its values.
enum class Flow : std::uint8_t {
  /// It runs after all its inputs, and is dead if any of them is.
  Plain,
  /// As `Plain`, with an effect that is sure to happen only before what depends on it.
  Effect,
  /// As `Plain`, but only some of its outputs are live.
  Choice,
  /// It need not wait for all its inputs, or is in another loop than they are.
  Boundary,
  /// The caller may give its value, which then does not follow from its inputs.
  Fed,
};

/// How far a graph's values are places in memory.
enum class Buffers : std::uint8_t {
  /// Not at all: the runtime copies where it must.
  Hidden,
  /// Some ops write in place, or view their operands, as their `overwrites` and `views` facts say.
  Visible,
  /// As `Visible`, and the copies that give each result a buffer of its own have been made.
  Assigned,
};

/// A whole model, read-only: every region's nodes share one arena, so a subgraph's read of an
/// outer value is an ordinary use. Ids are never reused. Edits go through a `Rewriter`.
///
/// Each region lists its nodes with definitions before uses, loop back edges aside. Attributes,
/// types and constants are worked out when first asked for, so a graph serves one thread at a time.
class Graph {
 public:
  Graph(std::unique_ptr<Dialect> dialect, std::shared_ptr<const OpTable> ops);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// "hlo", "tf" or "onnx".
  std::string_view dialect_name() const;
  /// Grows with every committed application.
  std::uint64_t revision() const { return revision_; }
  /// The model's version of an operator set, by default of the standard one.
  int opset(std::string_view domain = {}) const;
  /// A property of the whole model, such as an entry of HLO's header; `None` if it has no such.
  Datum module_attribute(std::string_view key) const;
  /// The version of the op that this model uses; null if no table has one. See <regraft/op_info.h>.
  const OpInfo* op_info(Symbol op) const;
  /// The op that gives its operand unchanged, and stands in for a renamed output; empty in HLO.
  Symbol identity_op() const;
  /// Whether an attribute that its op does not declare only says where the node came from.
  bool is_bookkeeping(Symbol attribute) const;
  Buffers buffers() const;

  // Regions.

  RegionId main_region() const { return main_region_; }
  bool is_live(RegionId region) const { return at(region).live; }
  /// The live regions, a nested one after the region of its owner.
  std::vector<RegionId> regions() const;
  /// The function of this name, if any.
  RegionId find_function(std::string_view name) const;
  std::string_view name(RegionId region) const { return at(region).name; }
  /// In order. Parameters and initializers are listed; the result node is not.
  auto nodes(RegionId region) const {
    return detail::ring(nodes_, &detail::NodeRecord::siblings, at(region).first_node);
  }
  std::span<const NodeId> parameters(RegionId region) const { return at(region).parameters; }
  /// A hidden node whose operands, and control inputs, are the region's outputs.
  NodeId result(RegionId region) const { return at(region).result; }
  /// The node that holds a nested region, which may read the values around that node. Absent for
  /// the main region and for functions.
  NodeId owner(RegionId region) const { return at(region).owner; }
  std::vector<Call> callers(RegionId region) const;
  /// Whether the region's outputs are only guessed, as a GraphDef's are. Then `erase` may remove
  /// one, and the operand of the result node becomes absent.
  bool has_implicit_outputs(RegionId region) const { return at(region).implicit_outputs; }
  /// Every region's index is below this.
  std::size_t region_limit() const { return regions_.size(); }
  /// `node`, or the owner that holds it, in `region`; absent if it is not within that region.
  NodeId ancestor_in(RegionId region, NodeId node) const;

  // Nodes.

  /// Every node's index is below this, so it sizes a side table.
  std::size_t node_limit() const { return nodes_.size(); }
  /// The number of live nodes that are not hidden.
  std::size_t node_count() const { return node_count_; }
  bool is_live(NodeId node) const { return has(node, detail::kLive); }
  /// A hidden node is no op of the format: a graph input, an initializer or a result node. Op
  /// patterns do not match it.
  bool is_hidden(NodeId node) const { return has(node, detail::kHidden); }
  bool is_parameter(NodeId node) const { return has(node, detail::kParameter); }
  bool is_result(NodeId node) const { return has(node, detail::kResult); }
  bool is_implicit_result(NodeId node) const {
    return is_result(node) && has_implicit_outputs(region(node));
  }
  Symbol op(NodeId node) const { return at(node).op; }
  RegionId region(NodeId node) const { return at(node).region; }
  Symbol device(NodeId node) const { return at(node).device; }
  /// May be empty: writers name the nodes that rules left unnamed.
  std::string_view name(NodeId node) const { return at(node).name.view(); }
  /// For people, and never empty: the name, else the first output's, else the op and the id.
  std::string label(NodeId node) const;
  /// Whether `a` stands before `b` in the region that both are in.
  bool precedes(NodeId a, NodeId b) const { return at(a).position < at(b).position; }
  /// True also for an op that no table knows, and for a node whose regions hold such a node.
  bool has_side_effects(NodeId node) const;
  Flow flow(NodeId node) const;
  /// The operands, within the node's nested regions, that read values from outside it.
  std::vector<UseId> captures(NodeId node) const;
  /// The regions that the node holds or calls.
  std::span<const Call> calls(NodeId node) const;

  /// The attributes that are present.
  const Attributes& attributes(NodeId node) const;
  /// The attribute, else its default, else `None`.
  Datum attribute(NodeId node, Symbol name) const;
  /// A fact that the op's declaration states, evaluated for this node; `None` if it states none.
  Datum fact(NodeId node, Symbol name) const;

  // Data edges.

  IdRange<UseId> operands(NodeId node) const {
    return {at(node).first_operand, at(node).operand_count};
  }
  /// Absent if it is omitted or past the end.
  ValueId operand(NodeId node, std::size_t position) const {
    return position < at(node).operand_count ? value(operands(node)[position]) : ValueId();
  }
  IdRange<ValueId> outputs(NodeId node) const {
    return {at(node).first_output, at(node).output_count};
  }
  /// Absent if it is past the end.
  ValueId output(NodeId node, std::size_t position = 0) const {
    return position < at(node).output_count ? outputs(node)[position] : ValueId();
  }

  /// Absent for an omitted operand.
  ValueId value(UseId use) const { return at(use).value; }
  NodeId user(UseId use) const { return at(use).user; }
  std::size_t position(UseId use) const { return use.index() - at(user(use)).first_operand; }

  /// Every value's index is below this.
  std::size_t value_limit() const { return values_.size(); }
  NodeId producer(ValueId value) const { return at(value).producer; }
  std::size_t position(ValueId value) const {
    return value.index() - at(producer(value)).first_output;
  }
  /// Oldest first, and with the uses by result nodes.
  auto uses(ValueId value) const {
    return detail::ring(uses_, &detail::UseRecord::siblings, at(value).first_use);
  }
  /// Empty in formats that name nodes and not values.
  std::string_view name(ValueId value) const { return at(value).name.view(); }
  /// For people, and never empty.
  std::string label(ValueId value) const;
  Type type(ValueId value) const {
    return at(value).type_state == detail::TypeState::Pending ? resolve_type(value)
                                                              : at(value).type;
  }
  /// The same as `type(value).dtype()`, but it infers no shape if it can help it.
  DType dtype(ValueId value) const;
  /// Whether the value's type was stated, by the file or with `@type`, and not inferred.
  bool has_declared_type(ValueId value) const;
  /// The elements of a short integer tensor that is computed from shapes: a list of ints, named
  /// dims and unknowns, or `None`.
  Datum shape_value(ValueId value) const;
  /// The value's tensor, if it is a true constant.
  std::optional<Tensor> constant(ValueId value) const;

  // Control edges.

  auto control_inputs(NodeId node) const {
    return detail::ring(controls_, &detail::ControlRecord::at_target, at(node).first_control_input);
  }
  auto control_uses(NodeId node) const {
    return detail::ring(controls_, &detail::ControlRecord::at_source, at(node).first_control_use);
  }
  NodeId source(ControlId edge) const { return at(edge).source; }
  NodeId target(ControlId edge) const { return at(edge).target; }

  /// Whether an edge between these nodes closes a loop, and so does not order them.
  bool is_back_edge(NodeId from, NodeId to) const;

 private:
  friend class GraphEditor;
  friend class GraphInternals;
  struct Tables;

  const detail::NodeRecord& at(NodeId node) const { return nodes_[node.index()]; }
  const detail::ValueRecord& at(ValueId value) const { return values_[value.index()]; }
  const detail::UseRecord& at(UseId use) const { return uses_[use.index()]; }
  const detail::ControlRecord& at(ControlId edge) const { return controls_[edge.index()]; }
  const detail::RegionRecord& at(RegionId region) const { return regions_[region.index()]; }
  bool has(NodeId node, detail::NodeFlags flags) const { return (at(node).flags & flags) != 0; }
  Type resolve_type(ValueId value) const;

  std::vector<detail::NodeRecord> nodes_;
  std::vector<detail::ValueRecord> values_;
  std::vector<detail::UseRecord> uses_;
  std::vector<detail::ControlRecord> controls_;
  std::vector<detail::RegionRecord> regions_;
  RegionId main_region_;
  std::size_t node_count_ = 0;
  std::uint64_t revision_ = 0;
  std::unique_ptr<Tables> tables_;
};

}  // namespace regraft
