#include "formats/hlo/inference/inference.h"

#include <algorithm>
#include <vector>

#include "formats/hlo/inference/site.h"

namespace regraft::hlo {
namespace {

/// Indexed by the op's symbol.
std::vector<Infer> index_rules() {
  std::vector<Infer> index;
  for (const auto rules : {elementwise_rules(), reshaping_rules(), indexing_rules(),
                           contraction_rules(), reduction_rules(), numeric_rules(),
                           control_flow_rules(), collective_rules(), asynchronous_rules()}) {
    for (const ShapeRule& rule : rules) {
      for (std::size_t start = 0; start < rule.ops.size();) {
        const std::size_t end = std::min(rule.ops.find(' ', start), rule.ops.size());
        const std::size_t id = Symbol(rule.ops.substr(start, end - start)).id();
        index.resize(std::max(index.size(), id + 1));
        index[id] = rule.infer;
        start = end + 1;
      }
    }
  }
  return index;
}

Infer rule_for(Symbol op) {
  const Infer own = find_rule(op);
  return own != nullptr ? own : find_wrapper_rule(op);
}

Type infer(const Site& site) {
  const Graph& graph = site.graph();
  const Infer rule = rule_for(graph.op(site.node()));
  if (rule == nullptr) return {};
  for (const UseId use : graph.operands(site.node())) {
    if (!graph.value(use) || !is_complete(graph.type(graph.value(use)))) return {};
  }
  return rule(site);
}

}  // namespace

Infer find_rule(Symbol op) {
  static const std::vector<Infer> index = index_rules();
  return op.id() < index.size() ? index[op.id()] : nullptr;
}

bool has_shape_rule(Symbol op) { return rule_for(op) != nullptr; }

bool is_wrapper(Symbol op) { return find_rule(op) == nullptr && has_shape_rule(op); }

Type infer_type(const Graph& graph, NodeId node) {
  return infer(Site(graph, node, graph.attributes(node), {}, Rigor::Parser));
}

Type infer_broadcast(const Graph& graph, NodeId node) {
  const Site site(graph, node, graph.attributes(node), {});
  const Type x = site.array(0);
  const Ints sizes = site.integers("dimensions");
  Dims dims(sizes.begin(), sizes.end());
  dims.insert(dims.end(), x.dims().begin(), x.dims().end());
  return Type::tensor(x.dtype(), dims);
}

Type verified_type(const Graph& graph, NodeId node, const Attributes& attributes, Type stated) {
  return infer(Site(graph, node, attributes, is_complete(stated) ? stated : Type()));
}

}  // namespace regraft::hlo
