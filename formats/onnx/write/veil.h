// onnxruntime refuses to load a model if its inference rejects any node, even one in a body that
// never runs. Simpler nodes around such a body can show it shapes that it could not tell before.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "formats/onnx/write/names.h"
#include "formats/onnx/write/tensor_writer.h"
#include "ops/onnx/inference/typing.h"

namespace regraft::onnx {

/// Finds the operands that have to be hidden from a runtime's inference. A needless veil
/// changes no result, so this errs on the side of what the runtime may know.
class Veils final : private Walk {
 public:
  Veils(const Graph& graph, const ModelFacts& model) : Walk(graph, model) {}

  /// Their positions, in order.
  std::vector<std::size_t> operands_to_hide(NodeId node);

 private:
  void cover(RegionId region);
  Type of(ValueId value) const override { return types_[value.index()]; }
  void record(ValueId value, Type type) override { types_[value.index()] = type; }
  std::optional<Inferred> infer(NodeId node) override;

  std::unordered_set<RegionId> covered_;
  /// By value.
  std::vector<Type> types_;
  std::unordered_set<NodeId> invalid_;
};

/// Adds nodes, as field `tag`, that give the operands at those positions again in shapes that no
/// inference can tell. Returns their names by position.
std::vector<std::string_view> add_veils(Message& into, std::uint32_t tag, const Typing& typing,
                                        NodeId node, std::span<const std::size_t> positions,
                                        Names& names, TensorWriter& tensors);

}  // namespace regraft::onnx
