#include "builtin/onnx/input_dims.h"

#include <iterator>
#include <utility>

namespace regraft::builtin::onnx {

InputDims::InputDims(const Graph& graph) : graph_(graph) {
  for (const NodeId parameter : graph.parameters(graph.main_region())) {
    const ValueId input = graph.output(parameter);
    if (!graph.type(input).has_rank()) continue;
    std::int64_t axis = 0;
    for (const Dim dim : graph.type(input).dims()) {
      if (dim.is_named()) places_.try_emplace(Datum(dim), Place{input, axis});
      ++axis;
    }
  }
  const NodeId result = graph.result(graph.main_region());
  for (std::size_t i = 0; i < graph.operands(result).size(); ++i) {
    if (const ValueId output = graph.operand(result, i)) note_if_cache(graph.producer(output));
  }
}

void InputDims::note_if_cache(NodeId node) {
  static const Symbol concat_op("Concat");
  if (graph_.op(node) != concat_op) return;
  const Type joined = graph_.type(graph_.output(node));
  const Datum stated = graph_.attribute(node, Symbol("axis"));
  if (!joined.has_rank() || !stated.is(Datum::Kind::Int)) return;
  const std::int64_t rank = std::ssize(joined.dims());
  const std::int64_t axis = stated.as_int() + (stated.as_int() < 0 ? rank : 0);
  if (axis < 0 || axis >= rank || !joined.dims()[axis].is_named()) return;
  List parts;
  for (std::size_t i = 0; i < graph_.operands(node).size(); ++i) {
    const Type part = graph_.type(graph_.operand(node, i));
    if (!part.has_rank() || std::ssize(part.dims()) != rank) return;
    const Dim length = part.dims()[axis];
    if (!length.is_static() && !(length.is_named() && places_.contains(Datum(length)))) return;
    parts.push_back(length.is_static() ? Datum(length.size()) : Datum(length));
  }
  const Datum total(joined.dims()[axis]);
  if (places_.contains(total)) return;
  Cache& cache = caches_[total];
  if (!cache.concat || graph_.precedes(node, cache.concat)) cache = {node, std::move(parts)};
}

bool InputDims::are_better_than(NodeId shape, const Datum& dim) const {
  if (graph_.region(shape) != graph_.main_region()) return false;
  const auto cache = caches_.find(dim);
  if (cache == caches_.end() && !places_.contains(dim)) return false;
  if (cache != caches_.end() && graph_.is_live(cache->second.concat) &&
      graph_.precedes(cache->second.concat, shape)) {
    return true;
  }
  const ValueId measured = graph_.operand(shape, 0);
  if (graph_.is_parameter(graph_.producer(measured))) return false;
  for (const UseId use : graph_.uses(measured)) {
    if (graph_.op(graph_.user(use)) != graph_.op(shape)) return false;
  }
  return true;
}

ValueId InputDims::read(Rewriter& rewriter, const Datum& dim, std::size_t rank) const {
  const auto number = [&](std::int64_t n) {
    return rewriter.constant(Tensor::from_ints(DType::I64, Tensor::Shape(rank, 1), {&n, 1}));
  };
  const auto build = [&](const NodeSpec& spec) { return graph_.output(rewriter.build(spec)); };
  if (dim.is_number()) return number(dim.as_int());
  if (const auto place = places_.find(dim); place != places_.end()) {
    const ValueId shape = build({.op = Symbol("Shape"), .operands = {place->second.input}});
    return build({.op = Symbol("Gather"), .operands = {shape, number(place->second.axis)}});
  }
  ValueId sum;
  for (const Datum& part : caches_.at(dim).lengths) {
    const ValueId length = read(rewriter, part, rank);
    sum = sum ? build({.op = Symbol("Add"), .operands = {sum, length}}) : length;
  }
  return sum;
}

}  // namespace regraft::builtin::onnx
