#pragma once

#include <boost/container/small_vector.hpp>

#include "regraft/graph.h"

namespace regraft::builtin {

/// Everything that decides what a node computes, and where and when it runs.
class NodeKey {
 public:
  NodeKey(const Graph& graph, NodeId node);

  /// Equal keys have equal hashes at every depth. Each depth looks at more, and costs more: 0 reads
  /// only edges and a constant's type, 1 attributes or a constant's first bytes, 2 all the rest.
  std::size_t hash(int depth) const;

  friend bool operator==(const NodeKey& a, const NodeKey& b);

 private:
  /// Those that can change the result, in an order that does not depend on the file's.
  Attributes telling_attributes() const;
  bool has_types_of(const NodeKey& other) const;

  const Graph& graph_;
  NodeId node_;
  std::optional<Tensor> constant_;
  boost::container::small_vector<ValueId, 4> operands_;
  boost::container::small_vector<NodeId, 2> control_inputs_;
};

}  // namespace regraft::builtin
