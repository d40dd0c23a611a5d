// What inference and the kernels both read of a node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "regraft/error.h"
#include "regraft/graph.h"

namespace regraft::onnx {

using Ints = std::vector<std::int64_t>;

/// The node's op does not take such operands or attributes.
class InvalidNode : public Error {
 public:
  InvalidNode() : Error("the node is invalid") {}
};

/// Throws `InvalidNode` unless the condition holds.
void require(bool condition);
/// An index or an axis that may count from the back, as a position. It must be within the size.
std::size_t to_position(std::int64_t index, std::size_t size);
/// The positions of `axes`, which must differ, or the first `fallback` positions if there are none.
std::vector<std::size_t> to_positions(const Ints& axes, std::size_t rank, std::size_t fallback);

/// A node's operands and attributes. Asking for what is malformed, or for an attribute that a
/// function takes by reference, throws `Error`.
class NodeView {
 public:
  NodeView(const Graph& graph, NodeId node) : graph_(graph), node_(node) {}

  const Graph& graph() const { return graph_; }
  NodeId node() const { return node_; }
  std::size_t operand_count() const { return graph_.operands(node_).size(); }
  std::size_t output_count() const { return graph_.outputs(node_).size(); }
  bool has(std::size_t operand) const { return static_cast<bool>(graph_.operand(node_, operand)); }

  /// Null if it is absent.
  const Datum* attribute(std::string_view name) const;
  /// The attribute, else the op table's default, else `None`.
  Datum setting(std::string_view name) const;
  /// Whether the setting is there and not 0.
  bool flag(std::string_view name) const;
  std::int64_t integer(std::string_view name) const;
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  Ints integers(std::string_view name, Ints fallback = {}) const;
  std::string_view text(std::string_view name, std::string_view fallback) const;
  DType dtype(std::string_view name, DType fallback) const;
  /// Whether an attribute has been asked for, present or not.
  bool has_read_attributes() const { return has_read_attributes_; }

 private:
  const Graph& graph_;
  NodeId node_;
  mutable bool has_read_attributes_ = false;
};

}  // namespace regraft::onnx
