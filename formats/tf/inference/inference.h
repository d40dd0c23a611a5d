// The types of TensorFlow's values. Element types follow from ops' signatures, and shapes from the
// facts of rules/tf/ops/shapes*.graft, from called functions and from what the file states.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "formats/tf/inference/calls.h"
#include "formats/tf/model.h"
#include "regraft/graph.h"

namespace regraft::tf {

/// Each function serves the one of `Dialect` that is named much like it.
class Inference {
 public:
  explicit Inference(const Model& model) : model_(model) {}

  std::optional<Type> declared_type(const Graph& graph, ValueId value) const;
  DType dtype(const Graph& graph, ValueId value) const;
  std::vector<Type> types(const Graph& graph, NodeId node);
  Datum elements(const Graph& graph, ValueId value);

 private:
  /// How far one question about elements has gone.
  struct Search {
    std::size_t depth = 0;
    std::size_t visits = 0;
  };

  /// By the op's signature and the node's attributes alone.
  std::vector<Type> stated_types(const Graph& graph, NodeId node) const;
  List stated_shapes(const Graph& graph, NodeId node) const;
  /// Only their shapes are meant.
  std::vector<Type> derived_types(const Graph& graph, NodeId node);
  Datum computed_elements(const Graph& graph, ValueId value);

  const Model& model_;
  CallTypes calls_;
  Search search_;
};

bool reads_operand_types(const Graph& graph, NodeId node);

}  // namespace regraft::tf
