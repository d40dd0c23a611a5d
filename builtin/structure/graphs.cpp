// Functions that look into graphs, copy them and make new ones.
#include <optional>
#include <string>
#include <vector>

#include "builtin/core/core.h"
#include "builtin/structure/structure.h"
#include "regraft/dict.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;
using Arguments = std::vector<std::optional<ValueId>>;

std::vector<ValueId> with_gaps(const std::optional<Arguments>& arguments) {
  std::vector<ValueId> values;
  for (const auto& argument : arguments.value_or(Arguments())) {
    values.push_back(argument.value_or(ValueId()));
  }
  return values;
}

Datum all_graphs(const Graph& graph) {
  std::vector<RegionId> regions = graph.regions();
  std::erase(regions, graph.main_region());
  regions.insert(regions.begin(), graph.main_region());
  return Datum::list_of(regions);
}

Datum graph_of(const Graph& graph, NodeId node) { return graph.region(node); }

Datum nodes_of(const Graph& graph, const Datum& subgraph) {
  if (subgraph.is_unknown()) return subgraph;
  return Datum::list_of(graph.nodes(region_of(graph, subgraph)));
}

Datum callers_of(const Graph& graph, const Datum& subgraph) {
  if (subgraph.is_unknown()) return subgraph;
  List nodes;
  for (const Call& call : graph.callers(region_of(graph, subgraph))) {
    if (nodes.empty() || nodes.back() != Datum(call.node)) nodes.emplace_back(call.node);
  }
  return nodes;
}

Datum callees_of(const Graph& graph, NodeId node) {
  List regions;
  for (const Call& call : graph.calls(node)) regions.emplace_back(call.region);
  return regions;
}

Datum parameters(const Graph& graph, const Datum& subgraph) {
  if (subgraph.is_unknown()) return subgraph;
  List values;
  for (const NodeId node : graph.parameters(region_of(graph, subgraph))) {
    values.emplace_back(graph.output(node));
  }
  return values;
}

Datum results(const Graph& graph, const Datum& subgraph) {
  if (subgraph.is_unknown()) return subgraph;
  List values;
  for (const UseId use : graph.operands(graph.result(region_of(graph, subgraph)))) {
    values.emplace_back(graph.value(use));
  }
  return values;
}

/// A node stands for its output 0.
ValueId value_in(const Graph& graph, const Datum& datum) {
  return datum.is(Kind::Node) ? graph.output(datum.as_node()) : datum.as_value();
}

Datum inline_graph(Context& context, const Datum& subgraph,
                   const std::optional<Arguments>& arguments, const std::optional<Datum>& replacing,
                   const std::optional<std::vector<ValueId>>& wanted) {
  if (subgraph.is_unknown() || (replacing && replacing->is_unknown())) return Datum::unknown();
  const Graph& graph = context.graph();
  InlineOptions options{.results = wanted};
  for (const auto& [old, with] : entries_of(replacing.value_or(Attributes()))) {
    if (with.is_unknown()) return with;
    if (old.is(Kind::Use)) {
      options.uses.emplace(old.as_use(), value_in(graph, with));
    } else {
      options.values.emplace(value_in(graph, old), value_in(graph, with));
    }
  }
  const RegionId region = region_of(graph, subgraph);
  return Datum::list_of(context.inline_changed(region, with_gaps(arguments), options));
}

Datum outline(Context& context, const std::vector<NodeId>& nodes,
              const std::optional<std::vector<NodeId>>& copying,
              const std::optional<std::string>& name) {
  const Outline made =
      context.outline(nodes, copying.value_or(std::vector<NodeId>()), name.value_or(""));
  return List{made.graph, Datum::list_of(made.inputs), Datum::list_of(made.outputs)};
}

Datum call_function(Context& context, const Datum& function,
                    const std::optional<Arguments>& arguments,
                    const std::optional<Attributes>& attributes) {
  if (function.is_unknown()) return function;
  return context.call(region_of(context.graph(), function), with_gaps(arguments),
                      attributes.value_or(Attributes()));
}

void remove_uncalled(Pass& pass) { pass.remove_uncalled_functions(); }

}  // namespace

void register_graphs(Registry& registry) {
  registry.function("graphs()", "The main graph, then all subgraphs and functions.", all_graphs);
  registry.function("graph_of(n)", "The graph that a node is in.", graph_of);
  registry.function("nodes(graph)", "A graph's nodes, operands first.", nodes_of);
  registry.function("callers(graph)", "The nodes that hold or call a graph.", callers_of);
  registry.function("callees(n)", "The graphs that a node holds or calls.", callees_of);
  registry.function("parameters(graph)", "The parameters of a subgraph or a function.", parameters);
  registry.function("results(graph)", "The results of a subgraph or a function.", results);
  registry.function("inline(graph, args, replacing, results)",
                    "Builds a copy of a graph's nodes, and gives its results.", inline_graph);
  registry.function("outline(nodes, copying, name)",
                    "Builds a graph of these nodes, and gives [graph, inputs, outputs].", outline);
  registry.function("call(function, args, attrs)", "Builds a node whose op is that function.",
                    call_function);
  registry.pass("remove_uncalled()", "Removes the computations and functions that nothing calls.",
                remove_uncalled);
}

}  // namespace regraft::builtin
