#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/support/prefetch.h"
#include "regraft/graph.h"

namespace regraft {

class UseTallies;

class TypeMemo;

/// An attribute as its file had it.
struct Spelling {
  Symbol attribute;
  std::string_view bytes;
};

/// What formats and the engine may read of a graph beyond its public interface.
class GraphInternals {
 public:
  explicit GraphInternals(const Graph& graph) : graph_(graph) {}

  const Dialect& dialect() const;
  const OpTable& ops() const;
  UseTallies& use_tallies() const;

  /// The bytes that the node was read from. A copy made by inlining has its original's.
  std::string_view source(NodeId node) const { return graph_.at(node).source.view(); }
  /// Whether a rule built the node, or copied it.
  bool is_new(NodeId node) const { return graph_.has(node, detail::kNew); }
  /// Whether an operand or a control input has changed.
  bool is_rewired(NodeId node) const { return graph_.has(node, detail::kRewired); }
  /// Whether the attributes, device or name may differ from the source's.
  bool is_edited(NodeId node) const { return graph_.has(node, detail::kEdited); }
  /// For a new node, the node of the file whose place and provenance it takes. That node may be
  /// gone, but its source and name can still be read. Absent in a graph that a test built.
  NodeId origin(NodeId node) const { return graph_.at(node).origin; }
  /// For a copy of a region, the region of the file; else the region itself.
  RegionId origin(RegionId region) const { return graph_.at(region).origin; }
  /// Whether anything in the region, or in one nested in it, has changed.
  bool is_changed(RegionId region) const { return graph_.at(region).changed; }
  /// False if `Graph::calls` is sure to be empty.
  bool may_have_calls(NodeId node) const { return graph_.has(node, detail::kHasCalls); }
  /// See `Dialect::is_lazy_call`.
  bool is_lazy_call(NodeId node) const;
  /// The use before this one among its value's; the last, before the first.
  UseId previous(UseId use) const { return graph_.at(use).siblings.previous; }
  /// Whether the node's attributes, which must have been asked for, stay as they are for as long
  /// as the graph. To edit the node is then to give it others.
  bool shares_attributes(NodeId node) const;
  TypeMemo& type_memo() const;
  /// Whether the graph has ever had one.
  bool has_control_edges() const { return !graph_.controls_.empty(); }

  /// What the op's `result` fact, or else the dialect, makes of the node as it is now.
  std::vector<Type> infer_types(NodeId node) const;
  /// What the types of a function's results would be if its parameters had these. The types that
  /// the graph holds are the same afterwards.
  std::vector<Type> result_types(RegionId function, std::span<const Type> parameters) const;

  /// For a walk that will soon reach the node, which need not exist.
  void prefetch_record(std::size_t node) const {
    if (node < graph_.nodes_.size()) {
      prefetch(&graph_.nodes_[node]);
      prefetch(&graph_.nodes_[node].origin);
    }
  }
  /// Likewise for its operands, outputs and source. This reads its record.
  void prefetch_parts(NodeId node) const {
    const detail::NodeRecord& record = graph_.at(node);
    prefetch(graph_.uses_.data() + record.first_operand);
    prefetch(graph_.values_.data() + record.first_output);
    prefetch(record.source.view().data());
  }

  /// Keeps `bytes`, which must live as long as the graph, for `Datum::spelled`.
  SpellingId add_spelling(Symbol attribute, std::string_view bytes) const;
  const Spelling& spelling(SpellingId id) const;

  /// Appends the nodes of its region that must stand before the node, or after it, once per edge.
  void append_predecessors(NodeId node, std::vector<NodeId>& nodes) const;
  void append_successors(NodeId node, std::vector<NodeId>& nodes) const;
  /// Appends the nodes of the node's nested regions at any depth, result nodes too.
  void append_nested_nodes(NodeId node, std::vector<NodeId>& nodes) const;

 private:
  const Graph& graph_;
};

}  // namespace regraft
