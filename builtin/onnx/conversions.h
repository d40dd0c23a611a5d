// The builtins of onnx/upgrade and onnx/fp16.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "regraft/plugin.h"

namespace regraft::builtin::onnx {

/// Throws if onnxruntime would lose a node on the way to that opset.
void refuse_runtime_gaps(const Graph& graph, std::int64_t version);
/// `unversioned` are ops of the default domain that a runtime takes in opsets that lack them.
void raise_opset(Pass& pass, std::int64_t version, const std::vector<std::string>& unversioned);
/// A node of the later opset's version of `node`'s op.
NodeId next_like(Context& context, NodeId node, const std::vector<std::optional<ValueId>>& operands,
                 const Attributes& attributes, const std::optional<std::string>& name);
/// Whether a node of the graphs that `node` holds or calls cannot stay as it is in that opset.
bool holds_outdated_node(const Graph& graph, NodeId node, std::int64_t version);

/// `kept` are ops and nodes that stay in single precision.
void halve_precision(Pass& pass, const std::vector<std::string>& kept);

void register_conversions(Registry& registry);

}  // namespace regraft::builtin::onnx
