// One sweep folds whole chains, since a node's operands are folded, and its type is inferred from
// the results, before its own turn.
#include <algorithm>
#include <optional>

#include "builtin/onnx/growth.h"
#include "builtin/onnx/passes.h"
#include "ops/onnx/kernels/operation.h"
#include "regraft/tensor_elements.h"

namespace regraft::builtin::onnx {
namespace {

using regraft::onnx::kernels::find_kernel;
using regraft::onnx::kernels::Kernel;
using regraft::onnx::kernels::Operation;
using regraft::onnx::kernels::static_shape;

/// Each output of a Split is computed apart, in time that grows with their number.
constexpr std::size_t kMaxOutputs = 1024;

class Folder {
 public:
  Folder(Pass& pass, std::size_t nodes) : pass_(pass), graph_(pass.graph()), growth_(pass, nodes) {}

  void visit(NodeId node) {
    const Kernel* const kernel = find_kernel(graph_.op(node));
    if (kernel == nullptr || !graph_.calls(node).empty() || !graph_.output(node)) return;
    if (graph_.outputs(node).size() > kMaxOutputs || graph_.has_side_effects(node)) return;
    if (kernel->compute == nullptr || !has_constant_operands(node, *kernel)) {
      return fold_shape_value(node);
    }
    if (kernel->keeps_elements && forward_operand(node)) return;
    if (const auto results = compute_if_worthwhile(node, *kernel)) replace(node, *results);
  }

 private:
  /// Replaces a node that changes nothing by its operand, since a copy would unshare a weight.
  bool forward_operand(NodeId node) {
    const ValueId operand = graph_.operand(node, 0);
    return graph_.type(graph_.output(node)) == graph_.type(operand) &&
           pass_.apply(node, [&](Rewriter& rewriter) {
             rewriter.rewrite({&operand, 1});
           });
  }

  bool has_constant_operands(NodeId node, const Kernel& kernel) const {
    for (std::size_t i = 0; i < operands_read(node, kernel); ++i) {
      const ValueId operand = graph_.operand(node, i);
      if (operand && !graph_.constant(operand) && !is_postponed(operand)) return false;
    }
    return static_cast<bool>(graph_.operand(node, 0));
  }

  /// Shape arithmetic needs no constant operands if the dims that it reads are static.
  void fold_shape_value(NodeId node) {
    if (graph_.outputs(node).size() != 1) return;
    const Datum elements = shape_value(graph_, graph_.output(node));
    if (elements.is_none() || !std::ranges::all_of(elements.as_list(), &Datum::is_number)) return;
    const Type type = graph_.type(graph_.output(node));
    if (!type.is_static() || (!is_integer(type.dtype()) && type.dtype() != DType::Bool) ||
        element_count(static_shape(type)) != elements.as_list().size()) {
      return;
    }
    const Tensor result = Tensor::from_ints(type.dtype(), static_shape(type), elements.as_ints());
    if (growth_.allows(node, result.byte_size())) replace(node, {result});
  }

  std::optional<std::vector<Tensor>> compute_if_worthwhile(NodeId node, const Kernel& kernel) try {
    // Sizes are judged before any work is done, where they can be.
    std::size_t bytes = 0;
    for (const ValueId output : graph_.outputs(node)) {
      const Type type = graph_.type(output);
      if (!type.is_static()) continue;
      bytes += element::byte_count(type.dtype(), element_count(static_shape(type)));
      if (growth_.allows(node, bytes)) continue;
      if (graph_.outputs(node).size() == 1) growth_.postpone(node, bytes);
      return std::nullopt;
    }
    std::vector<Tensor> results = compute(node, kernel);
    bytes = 0;
    for (const Tensor& result : results) bytes += result.byte_size();
    if (!growth_.allows(node, bytes)) return std::nullopt;
    return results;
  } catch (const Error&) {
    // The node is malformed, or its result undefined: it is left for the runtime to judge.
    return std::nullopt;
  }

  std::vector<Tensor> compute(NodeId node, const Kernel& kernel) const {
    std::vector<std::optional<Tensor>> operands(operands_read(node, kernel));
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (const ValueId operand = graph_.operand(node, i)) operands[i] = tensor_of(operand);
    }
    std::vector<Tensor> results;
    for (const ValueId output : graph_.outputs(node)) {
      results.push_back(kernel.run(Operation(graph_, output, operands)));
    }
    return results;
  }

  std::optional<Tensor> tensor_of(ValueId value) const {
    if (!is_postponed(value)) return graph_.constant(value);
    const NodeId node = graph_.producer(value);
    return compute(node, *find_kernel(graph_.op(node))).front();
  }

  std::size_t operands_read(NodeId node, const Kernel& kernel) const {
    return std::min(graph_.operands(node).size(), kernel.operands_read);
  }

  bool is_postponed(ValueId value) const { return growth_.is_postponed(value); }

  void replace(NodeId node, const std::vector<Tensor>& results) {
    const bool is_folded = pass_.apply(node, [&](Rewriter& rewriter) {
      std::vector<ValueId> values(results.size());
      for (std::size_t i = 0; i < results.size(); ++i) values[i] = rewriter.constant(results[i]);
      rewriter.rewrite(values);
    });
    if (!is_folded) return;
    for (const Tensor& result : results) growth_.record(result.byte_size());
  }

  Pass& pass_;
  const Graph& graph_;
  GrowthPolicy growth_;
};

}  // namespace

void fold_constants(Pass& pass) {
  const std::vector<NodeId> nodes = pass.nodes();
  Folder folder(pass, nodes.size());
  for (const NodeId node : nodes) {
    if (pass.graph().is_live(node) && !pass.graph().is_hidden(node)) folder.visit(node);
  }
}

}  // namespace regraft::builtin::onnx
