#include "formats/onnx/inference/inference.h"

#include <algorithm>

#include "formats/onnx/inference/formula.h"
#include "formats/onnx/inference/shape_values.h"
#include "formats/onnx/inference/site.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// Indexed by the op's symbol.
std::vector<const InferenceRule*> index_rules() {
  std::vector<const InferenceRule*> index;
  for (const auto rules : {elementwise_rules(), generator_rules(), reshaping_rules(),
                           indexing_rules(), reduction_rules(), spatial_rules(), layer_rules(),
                           container_rules(), control_flow_rules()}) {
    for (const InferenceRule& rule : rules) {
      for (std::size_t start = 0; start < rule.ops.size();) {
        const std::size_t end = std::min(rule.ops.find(' ', start), rule.ops.size());
        const std::size_t id = Symbol(rule.ops.substr(start, end - start)).id();
        index.resize(std::max(index.size(), id + 1));
        index[id] = &rule;
        start = end + 1;
      }
    }
  }
  return index;
}

const InferenceRule* find_rule(Symbol op) {
  static const std::vector<const InferenceRule*> index = index_rules();
  return op.id() < index.size() ? index[op.id()] : nullptr;
}

bool is_interface(const Graph& graph, ValueId value) {
  if (graph.is_parameter(graph.producer(value))) return true;
  for (const UseId use : graph.uses(value)) {
    if (graph.is_result(graph.user(use))) return true;
  }
  return false;
}

Type merge(Type inferred, Type stated, bool trust_names) {
  if (stated.is_unknown() ||
      (!inferred.is_unknown() && inferred.is_tensor() != stated.is_tensor())) {
    return inferred;
  }
  if (!stated.is_tensor()) {
    if (!inferred.is_unknown() && inferred.container_name() != stated.container_name()) {
      return inferred;
    }
    std::vector<Type> elements(stated.elements().size());
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const Type known = i < inferred.elements().size() ? inferred.elements()[i] : Type();
      // The tensors of a sequence may differ in the very dim that one name stands for.
      elements[i] = merge(known, stated.elements()[i], false);
    }
    return Type::container(stated.container_name(), elements);
  }
  const DType dtype = inferred.dtype() == DType::Unknown ? stated.dtype() : inferred.dtype();
  if (!inferred.has_rank() && !stated.has_rank()) return Type::unranked(dtype);
  std::vector<Dim> dims(inferred.dims().begin(), inferred.dims().end());
  if (!inferred.has_rank()) dims.resize(stated.dims().size());
  if (dims.size() == stated.dims().size()) {
    for (std::size_t i = 0; i < dims.size(); ++i) {
      const Dim dim = stated.dims()[i];
      const bool is_usable =
          !dim.is_named() || (trust_names && !dim.name().str().starts_with(kFormulaMark));
      if (dims[i].is_unknown() && is_usable) dims[i] = dim;
    }
  }
  return Type::tensor(dtype, dims);
}

}  // namespace

std::vector<Type> infer_types(const Graph& graph, NodeId node) {
  if (graph.is_parameter(node)) return {infer_parameter(graph, node)};
  // A function of the model's own may bear the name of a standard op.
  static const Symbol called_by_op("op");
  const std::span<const Call> calls = graph.calls(node);
  if (!calls.empty() && calls.front().attribute == called_by_op) return {};

  Site site(graph, node);
  const InferenceRule* const rule = find_rule(graph.op(node));
  if (rule == nullptr) return site.take_types();
  for (std::size_t i = 0; i < rule->ranked_operands; ++i) {
    if (!site.has_rank(i)) return site.take_types();
  }
  try {
    rule->infer(site);
  } catch (const Error&) {
    // Judging the model is the checker's job. What the rule had not yet set stays unknown.
    return site.take_types();
  }
  return site.take_types();
}

Type fill_gaps(const Graph& graph, ValueId value, Type inferred, Type stated) {
  if (stated.is_unknown() || stated == inferred) return inferred;
  return merge(inferred, stated, !is_interface(graph, value));
}

Datum shape_value(const Graph& graph, ValueId value) {
  const auto elements = evaluate_elements(graph, value);
  if (!elements) return {};
  List list;
  list.reserve(elements->size());
  for (const Extent element : *elements) {
    list.push_back(element.is_number() ? Datum(element.number()) : Datum(element.dim()));
  }
  return list;
}

}  // namespace regraft::onnx
