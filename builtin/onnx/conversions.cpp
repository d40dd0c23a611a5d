#include "builtin/onnx/conversions.h"

#include <fmt/core.h>

namespace regraft::builtin::onnx {
namespace {

using Strings = std::vector<std::string>;

Pass& for_onnx(Pass& pass) {
  if (const std::string_view dialect = pass.graph().dialect_name(); dialect != "onnx") {
    throw Error(fmt::format("this pass is for onnx graphs, and the graph is {}", dialect));
  }
  return pass;
}

}  // namespace

void register_conversions(Registry& registry) {
  registry.pass("refuse_runtime_gaps(version)",
                "Fails if onnxruntime could not run a node as before in that later ONNX opset.",
                [](Pass& pass, std::optional<std::int64_t> version) {
                  if (version) refuse_runtime_gaps(for_onnx(pass).graph(), *version);
                });
  registry.pass("raise_opset(version, unversioned)",
                "Makes an ONNX model import a later opset, in which each next::Op becomes Op. It "
                "fails if another node cannot stay as it is.",
                [](Pass& pass, std::int64_t version, const std::optional<Strings>& unversioned) {
                  raise_opset(for_onnx(pass), version, unversioned.value_or(Strings()));
                });
  registry.function("next_like(n, operands, attrs, name)",
                    "Builds next::Op for the Op of an ONNX node, with these attributes alone.",
                    next_like);
  registry.function(
      "holds_outdated_node(n, version)",
      "Whether a node of the ONNX graphs that n holds or calls cannot stay as it is in that opset.",
      holds_outdated_node);
  registry.pass("halve_precision(kept)",
                "Converts ONNX weights and arithmetic from f32 to f16, but for what needs range or "
                "precision, and for the ops and nodes that are named.",
                [](Pass& pass, const std::optional<Strings>& kept) {
                  halve_precision(for_onnx(pass), kept.value_or(Strings()));
                });
}

}  // namespace regraft::builtin::onnx
