#include "formats/hlo/inference/inference.h"

#include <algorithm>
#include <vector>

#include "formats/hlo/inference/site.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

/// Indexed by the op's symbol.
std::vector<ShapeRule> index_rules() {
  std::vector<ShapeRule> index;
  for (const auto rules : {elementwise_rules(), reshaping_rules(), indexing_rules(),
                           contraction_rules(), reduction_rules(), numeric_rules(),
                           control_flow_rules(), collective_rules(), asynchronous_rules()}) {
    for (const ShapeRule& rule : rules) {
      for (std::size_t start = 0; start < rule.ops.size();) {
        const std::size_t end = std::min(rule.ops.find(' ', start), rule.ops.size());
        const std::size_t id = Symbol(rule.ops.substr(start, end - start)).id();
        index.resize(std::max(index.size(), id + 1));
        index[id] = rule;
        start = end + 1;
      }
    }
  }
  return index;
}

ShapeRule own_rule(Symbol op) {
  static const std::vector<ShapeRule> index = index_rules();
  return op.id() < index.size() ? index[op.id()] : ShapeRule();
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

Type attempt(Infer rule, const Site& site) {
  try {
    return rule != nullptr ? rule(site) : Type();
  } catch (const Skip&) {
    return {};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

Infer find_rule(Symbol op) { return own_rule(op).infer; }

bool has_shape_rule(Symbol op) { return rule_for(op) != nullptr; }

bool is_wrapper(Symbol op) { return find_rule(op) == nullptr && has_shape_rule(op); }

Type infer_type(const Graph& graph, NodeId node) {
  return infer(Site(graph, node, graph.attributes(node), {}, Rigor::Parser));
}

Type type_if_valid(const Graph& graph, NodeId node) {
  return attempt(infer, Site(graph, node, graph.attributes(node), {}, Rigor::Parser));
}

Type sketch_type(const Graph& graph, NodeId node) {
  const Site site(graph, node, graph.attributes(node), {}, Rigor::Parser);
  const Type type = attempt(rule_for(graph.op(node)), site);
  return type.is_unknown() ? attempt(own_rule(graph.op(node)).sketch, site) : type;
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
