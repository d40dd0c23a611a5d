#include "builtin/onnx/passages.h"

#include <algorithm>
#include <span>
#include <utility>

#include "ops/onnx/opsets.h"

namespace regraft::builtin::onnx {

std::vector<Passage> passages_of(const Graph& graph, NodeId node) {
  using regraft::onnx::kLoopControls;
  std::vector<Passage> passages(graph.outputs(node).size());
  for (const ValueId output : graph.outputs(node))
    passages[graph.position(output)].values = {output};
  const bool is_loop = graph.op(node) == regraft::onnx::kLoopOp;
  const bool is_scan = graph.op(node).str() == "Scan" && graph.opset() > 8;
  if (!is_loop && !is_scan && graph.op(node) != regraft::onnx::kIfOp) return {};

  for (const Call& call : graph.calls(node)) {
    const IdRange<UseId> results = graph.operands(graph.result(call.region));
    const std::size_t first_result = is_loop ? 1 : 0;
    passages.resize(std::max(passages.size(), results.size()));
    for (std::size_t i = first_result; i < results.size(); ++i) {
      passages[i - first_result].sources.push_back(results[i]);
    }
    const std::span<const NodeId> parameters = graph.parameters(call.region);
    const std::size_t count = std::min(parameters.size(), graph.operands(node).size());
    const std::size_t first = is_loop ? kLoopControls : 0;
    const Datum scanned = graph.attribute(node, Symbol("num_scan_inputs"));
    const std::int64_t slices = scanned.is(Datum::Kind::Int) ? scanned.as_int() : 0;
    for (std::size_t i = first; i < count; ++i) {
      const bool is_state = std::cmp_less(slices, count - i) && i - first < results.size();
      Passage& passage = is_state ? passages[i - first] : passages.emplace_back();
      passage.sources.push_back(graph.operands(node)[i]);
      passage.values.push_back(graph.output(parameters[i]));
    }
  }
  return passages;
}

}  // namespace regraft::builtin::onnx
