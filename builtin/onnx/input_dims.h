#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>

#include "regraft/rewriter.h"

namespace regraft::builtin::onnx {

/// The dims that can be read from the model's inputs, and so need wait for no other node.
class InputDims {
 public:
  explicit InputDims(const Graph& graph);

  /// Whether the inputs should give a dim that this Shape gives. They should if the Shape is all
  /// that keeps its operand in use. So they should for the length of a cache that the Shape
  /// follows: a mask that is cut to it would wait for the fused attention that is to give the
  /// cache.
  bool are_better_than(NodeId shape, const Datum& dim) const;

  /// Builds such a dim, as a scalar or as a vector of one.
  ValueId read(Rewriter& rewriter, const Datum& dim, std::size_t rank) const;

 private:
  struct Place {
    ValueId input;
    std::int64_t axis = 0;
  };
  struct DatumHash {
    std::size_t operator()(const Datum& datum) const { return datum.hash(); }
  };

  /// A Concat that gives an output of the model, as that of a KV cache does.
  struct Cache {
    NodeId concat;
    /// Each is a number or has a place.
    List lengths;
  };

  void note_if_cache(NodeId node);

  const Graph& graph_;
  std::unordered_map<Datum, Place, DatumHash> places_;
  /// The first cache of each length.
  std::unordered_map<Datum, Cache, DatumHash> caches_;
};

}  // namespace regraft::builtin::onnx
