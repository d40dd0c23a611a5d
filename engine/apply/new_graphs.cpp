// The part of `Application` that builds new graphs.
//
// A new graph is a draft region. It is complete, with its nodes listed, before any node names it,
// and a commit keeps it only if a node that stays does. Where graphs nest, each node gets a copy.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "engine/apply/application.h"
#include "engine/graph/search.h"
#include "engine/support/scoped.h"

namespace regraft {

RegionId Application::build_graph(std::span<const Type> parameters, const GraphBody& body,
                                  std::string_view name) {
  const Mark start = mark();
  const RegionId region = editor_.add_draft_region(RegionId());
  const Scoped inside(region_, region);
  try {
    std::vector<ValueId> arguments;
    arguments.reserve(parameters.size());
    for (const Type type : parameters) {
      SpecialNode parameter = dialect().argument_node(type, arguments.size());
      const NodeId node = add_draft(region, std::move(parameter.spec), parameter.hidden);
      editor_.add_parameter(node);
      arguments.push_back(graph().output(node));
    }
    finish_graph(start, body(arguments), name);
  } catch (...) {
    backtrack(start);
    throw;
  }
  return region;
}

void Application::finish_graph(const Mark& start, std::vector<ValueId> results,
                               std::string_view name) {
  for (const ValueId result : results) usable(result);
  if (results.size() != 1 && !dialect().tuple_op().empty()) {
    results = {graph().output(build({.op = dialect().tuple_op(), .operands = results}))};
  }
  const NodeId result = editor_.add_draft(region_, {.output_count = 0}, results, origin_of(root_));
  editor_.set_draft_result(result);

  Inner inner = take_inner_edits(start.edits);
  if (name.empty() && !inner.inlined.empty()) name = graph().name(inner.inlined.front());
  for (const RegionId inlined : inner.inlined) {
    if (is_draft(inlined)) edits_.add(edit::Named{result, inlined});
  }
  for (const NodeId draft :
       IdRange<NodeId>(start.drafts.nodes, result.index() - start.drafts.nodes)) {
    if (graph().region(draft) != region_ || !graph().has_side_effects(draft)) continue;
    inner.kept.push_back(draft);
    if (dialect().flow(graph(), draft) == Flow::Effect && !is_copy(draft)) {
      inner.controls.emplace(result, draft);
    }
  }
  list_inner_nodes(inner);

  std::string unique;
  for (std::size_t number = region_.index(); unique.empty() || graph().find_function(unique);) {
    unique = dialect().function_name(name, number++);
  }
  editor_.declare_new_function(region_, unique);
}

// What these edits ask of the new graph's nodes is done as it is finished, and not by the commit.
Application::Inner Application::take_inner_edits(std::size_t first) {
  Inner inner;
  const auto is_inside = [this](NodeId node) { return graph().region(node) == region_; };
  const auto order = [&](NodeId before, NodeId after) {
    if (!is_inside(after)) return false;
    if (!is_inside(before)) {
      throw Skip(fmt::format("{} and {} are in different graphs", graph().label(before),
                             graph().label(after)));
    }
    inner.controls.emplace(after, before);
    return true;
  };
  const auto keep = [&](NodeId node) {
    if (is_inside(node)) inner.kept.push_back(node);
    return is_inside(node);
  };
  edits_.take<edit::Dependency>(first,
                                [&](edit::Dependency e) { return order(e.source, e.draft); });
  edits_.take<edit::Order>(
      first, [&](edit::Order e) { return order(e.before, e.after) && keep(e.after); });
  edits_.take<edit::Keep>(first, [&](edit::Keep e) { return keep(e.node); });
  edits_.take<edit::Effect>(first, [&](edit::Effect e) {
    return keep(e.node) && (!dialect().has_flow() || order(e.node, graph().result(region_)));
  });
  edits_.take<edit::Inline>(first, [&](edit::Inline e) {
    inner.inlined.push_back(e.region);
    return false;
  });
  return inner;
}

// Lists the nodes that stay, in the order built as far as their edges allow.
void Application::list_inner_nodes(const Inner& inner) {
  const NodeId result = graph().result(region_);
  std::unordered_map<ValueId, ValueId> constants;
  std::vector<NodeId> nodes;
  const auto append_inputs = [&](NodeId node, std::vector<NodeId>& inputs) {
    for (const UseId use : graph().operands(node)) {
      const ValueId value = graph().value(use);
      if (!value) continue;
      if (graph().region(graph().producer(value)) != region_ && !dialect().nests_graphs()) {
        ValueId& copy = constants[value];
        if (!copy) copy = copy_outer_constant(value);
        editor_.set_draft_operand(use, copy);
      }
      const NodeId source = graph().producer(graph().value(use));
      if (graph().is_back_edge(source, node)) nodes.push_back(source);
    }
    internals_.append_predecessors(node, inputs);
    for (auto [edge, end] = inner.controls.equal_range(node); edge != end; ++edge) {
      inputs.push_back(edge->second);
    }
  };
  std::vector<NodeId> scratch;
  const auto inputs = unfolding(append_inputs, scratch);

  SparseColors<NodeId> needed;
  nodes = inner.kept;
  nodes.insert(nodes.end(), graph().parameters(region_).begin(), graph().parameters(region_).end());
  nodes.push_back(result);
  while (!nodes.empty()) {
    const NodeId node = nodes.back();
    nodes.pop_back();
    visit_from(inputs, node, boost::make_assoc_property_map(needed));
  }
  std::vector<NodeId> built;
  for (const auto& [node, color] : needed) built.push_back(node);
  std::ranges::sort(built);

  const auto link = [&](NodeId node) {
    if (node != result) editor_.link(node, NodeId());
  };
  const auto refuse = [&](const std::pair<NodeId, NodeId>& edge) {
    throw Skip(fmt::format("would close a cycle through {}", graph().label(edge.first)));
  };
  SparseColors<NodeId> linked;
  for (const NodeId node : built) {
    visit_from(
        inputs, node, boost::make_assoc_property_map(linked),
        std::pair(at_event<boost::on_finish_vertex>(link), at_event<boost::on_back_edge>(refuse)));
  }
  for (const auto& [target, source] : inner.controls) {
    if (linked.contains(target)) editor_.add_control(source, target);
  }
}

NodeId Application::call(RegionId function, std::vector<ValueId> arguments, Attributes attributes) {
  if (!dialect().ops_name_functions()) {
    throw Error(fmt::format("an op of {} names no function; give the graph as an attribute",
                            dialect().name()));
  }
  if (graph().find_function(graph().name(function)) != function) {
    throw Error(fmt::format("the graph '{}' is not a function", graph().name(function)));
  }
  NodeSpec spec{.op = Symbol(graph().name(function)),
                .operands = std::move(arguments),
                .attributes = std::move(attributes)};
  if (is_draft(function)) {
    if (spec.operands.size() != graph().parameters(function).size()) {
      throw Error(fmt::format("the new graph takes {} arguments, not {}",
                              graph().parameters(function).size(), spec.operands.size()));
    }
    for (const UseId use : graph().operands(graph().result(function))) {
      spec.types.push_back(graph().type(graph().value(use)));
    }
  }
  return build(std::move(spec));
}

ValueId Application::copy_outer_constant(ValueId value) {
  if (const std::optional<Tensor> tensor = graph().constant(value)) return constant(*tensor);
  throw Error(fmt::format("a new {} graph cannot read {} from outside; make it a parameter",
                          dialect().name(), graph().label(value)));
}

}  // namespace regraft
