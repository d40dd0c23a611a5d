#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "formats/onnx/model.h"

namespace regraft::onnx {

/// The main graph's values that something other than its nodes and outputs relies on.
struct OutsideUses {
  /// Values or nodes that the user asked to keep. Each must exist.
  std::span<const std::string> kept;
  /// Names that other parts of the model read. They need not all be the main graph's.
  std::vector<std::string_view> read;
  /// Initializers that training assigns to, which are therefore not constants.
  std::unordered_set<std::string_view> assigned;
};

/// Adds an empty region, and its body, for a `GraphProto`.
RegionId add_graph(Graph& graph, Model& model, std::string_view graph_proto);

/// Fills the regions of the main graph and the functions from their bodies' sources, adding a
/// region and a body for each subgraph. The first error in a function is returned and not thrown,
/// and leaves that function half read.
[[nodiscard]] std::exception_ptr read_bodies(Graph& graph, Model& model,
                                             const OutsideUses& outside);

}  // namespace regraft::onnx
