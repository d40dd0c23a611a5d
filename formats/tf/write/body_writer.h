#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "engine/graph/graph_internals.h"
#include "formats/tf/model.h"
#include "formats/tf/proto/messages.h"
#include "formats/tf/write/naming.h"

namespace regraft::tf {

/// Writes the nodes of a changed GraphDef or FunctionDef. The file's nodes keep their order and,
/// as far as they are untouched, their bytes; a new one goes before the node that it came from.
class BodyWriter {
 public:
  BodyWriter(const Graph& graph, const Body& body);

  /// Takes the file's node fields, in order.
  void write_next(const Field& field, Message& message);
  /// The nodes that have no place among the file's.
  void write_remaining(Message& message);

  std::string_view name_of(NodeId node) const { return naming_.of(node); }
  /// An input that reads `value`.
  std::string spell(ValueId value) const;

 private:
  void write_old(NodeId node, const Field& field, Message& message);
  void write_new(NodeId node, Message& message);
  void write_alias(const Alias& alias, Message& message);
  /// `spelt` are the inputs that the file gave the node.
  void write_inputs(NodeId node, std::span<const std::string_view> spelt);
  void write_attributes(Symbol op, const Attributes& attributes);
  Datum follow_colocations(const Datum& groups) const;
  std::string port_suffix(ValueId value) const;
  bool is_colocated(NodeId node) const;

  const Graph& graph_;
  GraphInternals internals_;
  const Model& model_;
  const Body& body_;
  Tag node_field_;
  /// By the place of their origins in the file.
  std::vector<NodeId> new_nodes_;
  Naming naming_;
  std::unordered_set<NodeId> reads_renamed_;

  std::size_t next_old_ = 0;
  std::size_t next_new_ = 0;
  Message node_;
};

}  // namespace regraft::tf
