// A graph in the call syntax of rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/graph.h"

namespace regraft::tools {

/// Some of a graph's nodes, by index.
using Selection = std::vector<bool>;

class Listing {
 public:
  enum class Style {
    /// Values get short names that are variables, and each call is a pattern that matches its node.
    Pattern,
    /// Values are numbered and every attribute is given, so that like graphs read alike.
    Anonymous,
    /// Values keep the graph's own names, and every attribute is given.
    Faithful,
  };

  Listing(const Graph& graph, Style style);

  /// The selected nodes under their regions' headings.
  std::string text(const Selection& selection) const;
  std::string text() const { return text(Selection(graph_.node_limit(), true)); }
  /// "y = Relu(x)  # f32[2]", without a line break.
  std::string line(NodeId node) const;
  /// The node with its selected producers nested in it.
  std::string pattern(NodeId root, const Selection& selection) const;

  /// The node that has this name, or whose output has, in the graph or here. Throws `Error`.
  NodeId find(std::string_view name) const;
  std::string heading(RegionId region) const;
  /// "axis=1" and the like.
  std::vector<std::string> keywords(NodeId node) const;
  /// "input", "constant([1, 2], i64)" or the op's name.
  std::string title(NodeId node) const;
  /// Whether the node is a scalar constant that its users show in its place.
  bool is_inlined(NodeId node) const;
  /// A variable, a number or `None`.
  std::string operand(ValueId value) const;

 private:
  void name_values();
  std::optional<std::string> scalar(NodeId node) const;
  std::string call(NodeId node, std::vector<std::string> arguments) const;
  std::vector<std::string> operands(NodeId node) const;
  std::string remark(NodeId node) const;
  std::string nest(NodeId node, const Selection& selection, Selection& unvisited,
                   std::size_t depth) const;

  const Graph& graph_;
  Style style_;
  /// By value.
  std::vector<std::string> names_;
};

/// The value's type, for people. A dim that only inference has a name for reads as unknown.
std::string shown_type(const Graph& graph, ValueId value);
/// An attribute or a binding on one short line, for people.
std::string abridged(const Graph& graph, const Datum& datum);

}  // namespace regraft::tools
