// Functions that ask about the match, the model, and the graphs within it.
#include <fmt/core.h>

#include <algorithm>

#include "builtin/core/core.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;

const std::string& function_name(const Datum& function) {
  return function.is(Kind::Function) ? function.as_function().name : function.as_string();
}

Datum exclusive(Context& context) {
  const Graph& graph = context.graph();
  const std::span<const NodeId> matched = context.matched();
  const auto is_outside = [&](NodeId node) {
    return std::ranges::find(matched, node) == matched.end();
  };
  const auto is_used_outside = [&](NodeId node) {
    for (const ValueId value : graph.outputs(node)) {
      for (const UseId use : graph.uses(value)) {
        if (is_outside(graph.user(use))) return true;
      }
    }
    return std::ranges::any_of(graph.control_uses(node),
                               [&](ControlId edge) { return is_outside(graph.target(edge)); });
  };
  // Mostly this settles it, without a list of the inner nodes.
  const NodeId root = context.root();
  const auto may_object = [&](NodeId node) { return node != root && is_used_outside(node); };
  return std::ranges::none_of(matched, may_object) ||
         std::ranges::none_of(context.inner_nodes(), is_used_outside);
}

Datum opset(const Graph& graph, const std::optional<std::string>& domain) {
  return graph.opset(domain.value_or(""));
}

Datum module_attribute(const Graph& graph, const std::string& key,
                       const std::optional<Datum>& fallback) {
  const Datum value = graph.module_attribute(key);
  return value.is_none() ? fallback.value_or(Datum()) : value;
}

Datum called_as(const Graph& graph, NodeId node) {
  std::vector<Symbol> attributes;
  for (const Call& call : graph.callers(graph.region(node))) {
    if (std::ranges::find(attributes, call.attribute) == attributes.end()) {
      attributes.push_back(call.attribute);
    }
  }
  List names(attributes.size());
  std::ranges::transform(attributes, names.begin(), &Symbol::str);
  return names;
}

bool is_function(const Graph& graph, RegionId region) {
  return region != graph.main_region() && !graph.owner(region) && !graph.name(region).empty();
}

Datum is_top_level(const Graph& graph, NodeId node) {
  return !graph.owner(graph.region(node)) && !is_function(graph, graph.region(node));
}

Datum in_function(const Graph& graph, NodeId node) {
  while (const NodeId owner = graph.owner(graph.region(node))) node = owner;
  return is_function(graph, graph.region(node));
}

Datum has_function(const Graph& graph, const Datum& function) {
  if (function.is_unknown()) return function;
  return static_cast<bool>(graph.find_function(function_name(function)));
}

Datum function_ref(const std::string& name, const std::optional<Attributes>& attributes) {
  return FunctionRef{name, attributes.value_or(Attributes())};
}

}  // namespace

RegionId region_of(const Graph& graph, const Datum& subgraph) {
  if (!subgraph.is(Kind::Function) && !subgraph.is(Kind::String)) return subgraph.as_region();
  if (const RegionId region = graph.find_function(function_name(subgraph))) return region;
  throw Error(fmt::format("there is no function '{}'", function_name(subgraph)));
}

void register_context(Registry& registry) {
  registry.function("exclusive()", "Whether nothing outside the match uses its inner nodes.",
                    exclusive);
  registry.function("opset(domain)",
                    "The model's version of the default, or another, operator set.", opset);
  registry.function("module_attr(key, default)", "An entry of the HLO header, else the default.",
                    module_attribute);
  registry.function("called_as(n)", "The attributes that name a node's graph.", called_as);
  registry.function("is_top_level(n)", "Whether a node is in no subgraph and no function.",
                    is_top_level);
  registry.function("in_function(n)", "Whether a node is in a function, at any depth.",
                    in_function);
  registry.function("has_function(name)", "Whether the model defines that function.", has_function);
  registry.function("func(name, attrs)", "An attribute's value that names a function.",
                    function_ref);
}

}  // namespace regraft::builtin
