#pragma once

#include <cstddef>
#include <unordered_map>
#include <unordered_set>

#include "regraft/graph.h"

namespace regraft::onnx {

/// What inference needs of a model beyond its graph. The format implements it.
class ModelFacts {
 public:
  virtual ~ModelFacts() = default;

  /// The type, without a shape, that the file states for the value or for the one it is a copy of.
  virtual Type stated_elements(const Graph& graph, ValueId value) const = 0;
  /// What a subgraph's signature states, which need not be true. Unknown past its end.
  virtual Type stated_input(const Graph& graph, RegionId region, std::size_t position) const = 0;
  virtual Type stated_result(const Graph& graph, RegionId region, std::size_t position) const = 0;
  /// Whether a dim of the main graph's inputs has that name.
  virtual bool is_input_dim(Symbol name) const = 0;

  /// What inference keeps between calls.
  struct Memory {
    /// By the name of an input's dim, or of a sum of them.
    std::unordered_map<Symbol, bool> can_be_empty;
    /// How many nodes the graph had when the first of those dims was probed.
    std::size_t probed_nodes = 0;
    /// Unchanged functions whose calls take more steps to infer than a trial has.
    std::unordered_set<RegionId> too_large;
  };
  Memory& memory() const { return memory_; }

 private:
  mutable Memory memory_;
};

}  // namespace regraft::onnx
