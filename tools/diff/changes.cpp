#include "tools/diff/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <map>
#include <set>
#include <unordered_map>

#include "regraft/graph.h"
#include "tools/diff/comparison.h"
#include "tools/show/inventory.h"
#include "tools/text.h"

namespace regraft::tools {
namespace {

/// What a node has in common with the same node in another graph.
std::string identity(const Graph& graph, NodeId node) {
  return fmt::format("{}\n{}\n{}", region_path(graph, graph.region(node)),
                     graph.is_result(node) ? "" : lasting_name(graph, node),
                     graph.is_hidden(node) ? "" : graph.op(node).str());
}

/// By name, so that a node is not changed by the replacement of what it reads.
std::vector<std::string> operand_names(const Graph& graph, NodeId node) {
  std::vector<std::string> names;
  for (const UseId use : graph.operands(node)) {
    names.push_back(graph.value(use) ? graph.label(graph.value(use)) : "");
  }
  if (graph.is_implicit_result(node)) std::ranges::sort(names);
  return names;
}

std::set<std::string> control_names(const Graph& graph, NodeId node) {
  std::set<std::string> names;
  for (const ControlId edge : graph.control_inputs(node)) {
    names.insert(graph.label(graph.source(edge)));
  }
  return names;
}

std::map<std::string_view, std::size_t> attribute_prints(const Graph& graph, NodeId node) {
  std::map<std::string_view, std::size_t> prints;
  if (graph.is_result(node)) return prints;
  if (graph.is_hidden(node)) {
    // However it is stored. An input's default, on the other hand, is one of its attributes.
    if (const std::optional<Tensor> tensor = graph.constant(graph.output(node))) {
      return {{"value", fingerprint(graph, *tensor)}};
    }
  }
  for (const auto& [name, value] : telling_attributes(graph, node)) {
    prints[name.str()] = fingerprint(graph, value);
  }
  for (const Call& call : graph.calls(node)) {
    std::size_t& print = prints[call.attribute.str()];
    print = print * 31 + std::hash<std::string>()(region_path(graph, call.region));
  }
  return prints;
}

bool has_other_types(const Graph& before, NodeId old_node, const Graph& after, NodeId new_node) {
  return !std::ranges::equal(
      before.outputs(old_node), after.outputs(new_node), [&](ValueId a, ValueId b) {
        // Inference may know more after a rewrite, but an input's type is the model's word.
        return after.is_parameter(new_node) ? before.type(a) == after.type(b)
                                            : !provably_different(before.type(a), after.type(b));
      });
}

std::vector<std::string> differences(const Graph& before, NodeId old_node, const Graph& after,
                                     NodeId new_node) {
  std::vector<std::string> aspects;
  if (operand_names(before, old_node) != operand_names(after, new_node)) {
    aspects.emplace_back("operands");
  }
  if (control_names(before, old_node) != control_names(after, new_node)) {
    aspects.emplace_back("control inputs");
  }
  if (before.name(old_node) != after.name(new_node)) aspects.emplace_back("name");
  if (before.device(old_node) != after.device(new_node)) aspects.emplace_back("device");
  if (has_other_types(before, old_node, after, new_node)) aspects.emplace_back("type");

  std::vector<std::pair<std::string_view, std::size_t>> unlike;
  std::ranges::set_symmetric_difference(attribute_prints(before, old_node),
                                        attribute_prints(after, new_node),
                                        std::back_inserter(unlike));
  for (const auto& entry : unlike) aspects.push_back(printable(entry.first));
  aspects.erase(std::unique(aspects.begin(), aspects.end()), aspects.end());
  return aspects;
}

}  // namespace

Changes changes_between(const Graph& before, const Graph& after) {
  const std::vector<NodeId> old_nodes = all_nodes(before);
  const std::vector<NodeId> new_nodes = all_nodes(after);
  Changes changes{.successors = std::vector<NodeId>(before.node_limit()),
                  .predecessors = std::vector<NodeId>(after.node_limit())};

  // Nodes of one identity, such as nameless ones without outputs, pair up in order.
  std::unordered_map<std::string, std::vector<NodeId>> waiting;
  for (const NodeId node : boost::adaptors::reverse(old_nodes)) {
    waiting[identity(before, node)].push_back(node);
  }
  for (const NodeId node : new_nodes) {
    const auto found = waiting.find(identity(after, node));
    if (found == waiting.end() || found->second.empty()) continue;
    changes.predecessors[node.index()] = found->second.back();
    changes.successors[found->second.back().index()] = node;
    found->second.pop_back();
  }

  for (const NodeId node : old_nodes) {
    if (!changes.successors[node.index()]) changes.nodes.push_back({.before = node});
  }
  for (const NodeId node : new_nodes) {
    Change change{changes.predecessors[node.index()], node};
    if (change.before) change.aspects = differences(before, change.before, after, node);
    if (!change.before || !change.aspects.empty()) changes.nodes.push_back(std::move(change));
  }
  return changes;
}

}  // namespace regraft::tools
