#pragma once

#include <boost/container/small_vector.hpp>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/apply/edit.h"
#include "engine/apply/inlining_forecast.h"
#include "engine/graph/dialect.h"
#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_internals.h"
#include "regraft/rewriter.h"

namespace regraft {

/// Past this, nodes that wait for the same ones share a barrier, or edges would be quadratic.
inline constexpr std::size_t kMostDirectEdges = 8;

/// The one `Rewriter`. It builds drafts and logs edits, and changes nothing that the rest of the
/// graph can see: that is `Committer`'s work. One object serves application after application.
class Application final : public Rewriter {
 public:
  /// A point to backtrack to.
  struct Mark {
    GraphEditor::Checkpoint drafts;
    std::size_t edits = 0;
  };

  struct Replacement {
    ValueId old_value;
    ValueId new_value;
    /// Absent if all uses are redirected.
    UseId only_use;
  };

  Application(SessionState& state, Graph& graph);

  /// Without a root, new nodes go at the end of the main region.
  void begin(NodeId root);
  Mark mark() const { return {editor_.checkpoint(), edits_.size()}; }
  void backtrack(const Mark& mark);
  void abandon() { backtrack({start_, 0}); }

  /// Makes the drafts part of the graph, so that nothing can discard them any more.
  void close() { start_ = editor_.checkpoint(); }

  RegionId region() const { return region_; }
  const edit::Log& edits() const { return edits_; }
  /// Those that change something. It is a copy, so edits may be added while it is read.
  boost::container::small_vector<Replacement, 2> replacements() const;
  IdRange<NodeId> drafts() const { return {start_.nodes, graph().node_limit() - start_.nodes}; }
  bool is_draft(NodeId node) const { return node.index() >= start_.nodes; }
  /// Whether the draft was copied from another region.
  bool is_copy(NodeId draft) const { return internals_.origin(draft) != origin_of(root_); }
  bool is_erased(NodeId node) const;
  /// Whether the node goes when it is replaced, side effects or not: its op says so, or what it
  /// calls has been inlined.
  bool is_replaceable(NodeId node) const;
  /// Makes a `rewrite` of the edits that inline the root and replace all that is read of it.
  void retire_inlined_root();
  /// Erases the outlined nodes that a call has replaced, and moves their control edges to it.
  void retire_outlined_nodes();
  bool is_outlined(NodeId node) const { return !outlined_.empty() && outlined_.contains(node); }
  bool is_draft(RegionId region) const { return region.index() >= start_.regions; }

  // The matcher keeps these two as stacks.
  std::vector<NodeId>& matched_nodes() { return matched_; }
  std::vector<NodeId>& roots() { return roots_; }

  NodeId build_in(RegionId region, NodeSpec spec);
  NodeId build_special(SpecialNode node);
  /// Gives a draft a control input, which does not make it stay.
  void depend(NodeId source, NodeId draft) { edits_.add(edit::Dependency{source, draft}); }
  /// Whether a control edge from the node would not stand for reading one of its outputs.
  bool needs_reader(NodeId node) const;
  /// A node that runs exactly when `value` is there and live. It may be built for the purpose.
  NodeId control_source(ValueId value);
  /// The regions that a node with these attributes calls.
  std::vector<Call> calls_of(NodeId node, const Attributes& attributes) const;

  /// Whether the run has built more nodes than it may.
  bool is_past_limit() const {
    return graph().node_limit() > node_budget_ + forecast_.nodes() || forecast_.has_refused();
  }
  const InliningForecast& forecast() const { return forecast_; }

  NodeId root() const override { return root_; }
  std::span<const NodeId> matched() const override { return matched_; }
  std::vector<NodeId> inner_nodes() const override;
  NodeId build(NodeSpec spec) override { return build_in(region_, std::move(spec)); }
  ValueId constant(const Tensor& tensor) override;
  std::vector<ValueId> inline_changed(RegionId region, std::span<const ValueId> arguments,
                                      const InlineOptions& options) override;
  RegionId build_graph(std::span<const Type> parameters, const GraphBody& body,
                       std::string_view name) override;
  Outline outline(std::span<const NodeId> nodes, std::span<const NodeId> copied,
                  std::string_view name) override;
  NodeId call(RegionId function, std::vector<ValueId> arguments, Attributes attributes) override;

  void rewrite(std::span<const ValueId> values) override;
  void rewrite(NodeId node) override;
  void replace(ValueId old_value, ValueId new_value) override;
  void replace(UseId use, ValueId new_value) override;
  void replace(ControlId edge, NodeId new_source) override;
  void set_attribute(NodeId node, Symbol name, Datum value) override;
  void set_device(NodeId node, Symbol device) override;
  void set_name(NodeId node, std::string name) override;
  void order(NodeId before, NodeId after) override;
  void erase(NodeId node) override;
  void keep(NodeId node) override;

 private:
  /// From the values of a region to those of its copy.
  using ValueMap = std::unordered_map<ValueId, ValueId>;

  /// What the edits ask of the nodes of a new graph.
  struct Inner {
    std::vector<NodeId> kept;
    /// From a node to those that it waits for.
    std::multimap<NodeId, NodeId> controls;
    std::vector<RegionId> inlined;
  };

  const Dialect& dialect() const { return internals_.dialect(); }
  /// Each throws unless an edit may name this, which a cached analysis may have outlived.
  NodeId usable(NodeId node) const {
    const bool exists = node.index() < graph().node_limit();
    if (!exists || (!graph().is_live(node) && !is_draft(node))) refuse(node);
    return node;
  }
  ValueId usable(ValueId value) const {
    if (value.index() >= graph().value_limit()) throw Error("expected a value, found none");
    usable(graph().producer(value));
    return value;
  }
  [[noreturn]] void refuse(NodeId node) const;

  // drafting.cpp
  NodeId add_draft(RegionId region, NodeSpec spec, bool hidden);
  NodeId origin_of(NodeId node) const;
  void check_growth() const;
  void anchor(NodeId draft);

  // copying.cpp
  bool is_nested(RegionId region) const;
  void give_attributes(NodeId draft, Attributes attributes, ValueMap& values);
  Datum with_own_regions(NodeId draft, Symbol attribute, const Datum& value, ValueMap& values);
  NodeId copy_node(NodeId original, RegionId region, ValueMap& values);
  void connect_copy(NodeId original, NodeId copy, const ValueMap& values);
  RegionId copy_region(RegionId original, ValueMap& values);

  // inlining.cpp
  std::vector<NodeId> nodes_to_inline(RegionId region, const InlineOptions& options) const;
  void check_options(RegionId region, const InlineOptions& options) const;
  std::vector<NodeId> last_effects(RegionId region) const;
  void await_effects(RegionId region, std::span<const NodeId> effects,
                     const std::unordered_map<NodeId, NodeId>& copies, std::span<ValueId> results);

  // new_graphs.cpp
  void finish_graph(const Mark& start, std::vector<ValueId> results, std::string_view name);
  Inner take_inner_edits(std::size_t first);
  void list_inner_nodes(const Inner& inner);
  ValueId copy_outer_constant(ValueId value);

  // outlining.cpp
  std::vector<NodeId> in_graph_order(const std::unordered_set<NodeId>& nodes) const;
  void move_control_edges(const List& nodes, const std::unordered_set<NodeId>& is_member,
                          NodeId call);

  GraphEditor editor_;
  GraphInternals internals_;
  InliningForecast forecast_;
  std::size_t node_budget_;
  GraphEditor::Checkpoint start_;
  NodeId root_;
  RegionId region_;
  std::vector<NodeId> matched_;
  std::vector<NodeId> roots_;
  edit::Log edits_;
  std::unordered_set<NodeId> outlined_;
};

}  // namespace regraft
