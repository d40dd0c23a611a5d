#pragma once

#include <map>
#include <string_view>

#include "regraft/graph.h"

namespace regraft::onnx {

/// The constants that a runtime reads as it loads the model, to infer shapes. It cannot read them
/// from a data file. They are known by their bytes, since most of a model is written unparsed.
class LoadTimeOperands {
 public:
  LoadTimeOperands() = default;
  explicit LoadTimeOperands(const Graph& graph);

  bool empty() const { return spans_.empty(); }
  /// `bytes` is a `TensorProto` of the input, or the elements of a new tensor.
  bool contains(std::string_view bytes) const;

 private:
  void add(const Graph& graph, NodeId constant);
  void add(std::string_view bytes);

  /// From where each run of bytes begins to where it ends.
  std::map<const char*, const char*> spans_;
};

}  // namespace regraft::onnx
