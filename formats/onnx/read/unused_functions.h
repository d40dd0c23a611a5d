// A runtime looks into a function only where it is called, so an unused one may hold anything.
#pragma once

#include <vector>

#include "formats/onnx/model.h"

namespace regraft::onnx {

struct FunctionUses {
  /// In the file's order: whether no call leads from the main graph to the function.
  std::vector<bool> is_unused;
  /// Whether an unused function calls itself, directly or through others.
  bool has_unused_recursion = false;
};

FunctionUses find_function_uses(const Graph& graph, const Model& model);

}  // namespace regraft::onnx
