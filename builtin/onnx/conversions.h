// The builtins of onnx/upgrade and onnx/fp16.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "regraft/plugin.h"

namespace regraft::builtin::onnx {

/// Where a runtime departs from the op tables.
struct RuntimeOps {
  /// Ops of the default domain that no opset has, and that it takes in all.
  std::vector<std::string> unversioned;
  /// By op: the opset from which it cannot run it.
  Attributes without_kernel;
};

void raise_opset(Pass& pass, std::int64_t version, const RuntimeOps& runtime);
/// A node of the later opset's version of `node`'s op.
NodeId next_like(Context& context, NodeId node, const std::vector<std::optional<ValueId>>& operands,
                 const Attributes& attributes, const std::optional<std::string>& name);
/// Whether a node of the graphs that `node` holds or calls cannot stay as it is in that opset.
bool holds_outdated_node(const Graph& graph, NodeId node, std::int64_t version);

/// `kept` are ops and nodes that stay in single precision.
void halve_precision(Pass& pass, const std::vector<std::string>& kept);

void register_conversions(Registry& registry);

}  // namespace regraft::builtin::onnx
