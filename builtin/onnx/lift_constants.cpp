#include "builtin/onnx/passes.h"

namespace regraft::builtin::onnx {

void lift_constants(Pass& pass) {
  static const Symbol constant_op("Constant");
  static const Symbol sparse_value("sparse_value");
  const Graph& graph = pass.graph();
  for_each_op(graph, [&](NodeId node) {
    if (graph.op(node) != constant_op || !graph.output(node) || graph.has_side_effects(node))
      return;
    const auto tensor = graph.constant(graph.output(node));
    if (!tensor || find(graph.attributes(node), sparse_value) != nullptr) return;
    pass.apply(node, [&](Rewriter& rewriter) {
      const ValueId lifted = rewriter.constant(*tensor);
      // Where no initializer may stand, as in a function, this is a Constant node again.
      if (graph.is_hidden(graph.producer(lifted))) rewriter.rewrite({&lifted, 1});
    });
  });
}

}  // namespace regraft::builtin::onnx
