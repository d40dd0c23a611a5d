#pragma once

#include <string_view>
#include <unordered_set>

#include "formats/onnx/model.h"

namespace regraft::onnx {

/// The functions and imports that the file used and that rules have left without a use. As with
/// nodes, what was unused already is not among them. Nor is the default domain.
struct Abandoned {
  std::unordered_set<RegionId> functions;
  std::unordered_set<std::string_view> domains;
};

Abandoned find_abandoned(const Graph& graph, const Model& model);

}  // namespace regraft::onnx
