// The part of `Application` that puts a region's nodes in the place of a call.

#include <fmt/core.h>

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "engine/analysis/lineage.h"
#include "engine/apply/application.h"
#include "engine/graph/search.h"

namespace regraft {
namespace {

/// The nodes that have surely run when one of `nodes` has.
SparseColors<NodeId> awaited_by(const RegionView& view, const std::vector<NodeId>& nodes) {
  SparseColors<NodeId> awaited;
  for (const NodeId node : nodes) {
    visit_from(boost::make_reverse_graph(view), node, boost::make_assoc_property_map(awaited));
  }
  return awaited;
}

bool is_unread(const Graph& graph, NodeId node) {
  return std::ranges::all_of(graph.outputs(node), [&](ValueId v) { return graph.uses(v).empty(); });
}

using Bits = boost::dynamic_bitset<>;

/// For each node that is or follows one of `effects`, which of them.
std::unordered_map<NodeId, Bits> effects_awaited(const Graph& graph, RegionId region,
                                                 std::span<const NodeId> effects) {
  std::unordered_map<NodeId, Bits> awaited;
  const auto bits_of = [&](NodeId node) -> Bits& {
    return awaited.try_emplace(node, effects.size()).first->second;
  };
  for (std::size_t i = 0; i < effects.size(); ++i) bits_of(effects[i]).set(i);
  std::vector<NodeId> inputs;
  for (const NodeId node : graph.nodes(region)) {
    inputs.clear();
    GraphInternals(graph).append_predecessors(node, inputs);
    for (const NodeId input : inputs) {
      if (awaited.contains(input)) bits_of(node) |= awaited.at(input);
    }
  }
  return awaited;
}

}  // namespace

// A call is done when these are, and its results: the effects that no other one waits for.
std::vector<NodeId> Application::last_effects(RegionId region) const {
  if (!dialect().has_control_edges()) return {};
  const Graph& source = graph();
  std::unordered_set<NodeId> promised;
  for (const ControlId edge : source.control_inputs(source.result(region))) {
    promised.insert(source.source(edge));
  }
  std::vector<NodeId> effects;
  std::vector<NodeId> inputs;
  for (const NodeId node : source.nodes(region)) {
    const Flow flow = dialect().flow(source, node);
    const bool acts = dialect().has_flow() ? flow == Flow::Effect : source.has_side_effects(node);
    if (source.is_parameter(node) || !(acts || promised.contains(node))) continue;
    effects.push_back(node);
    internals_.append_predecessors(node, inputs);
  }
  const RegionView view(source, region);
  const SparseColors<NodeId> earlier = awaited_by(view, inputs);
  std::erase_if(effects, [&](NodeId node) { return earlier.contains(node); });

  // Waiting for one in a branch of its own would make the results dead with it.
  Lineage lineage(source);
  const auto is_in_branch = [&](NodeId node) {
    return !promised.contains(node) && lineage.may_be_dead(node);
  };
  if (std::ranges::none_of(effects, is_in_branch)) return effects;
  const SparseColors<NodeId> needed = awaited_by(view, {source.result(region)});
  for (const NodeId node : effects) {
    if (!is_in_branch(node) || needed.contains(node)) continue;
    throw Skip(fmt::format("nothing can wait for {}, which is in a branch of '{}'",
                           source.label(node), source.name(region)));
  }
  std::erase_if(effects, is_in_branch);
  return effects;
}

// Where only what an output needs is run, an effect that no result waited for would be lost.
void Application::await_effects(RegionId region, std::span<const NodeId> effects,
                                const std::unordered_map<NodeId, NodeId>& copies,
                                std::span<ValueId> results) {
  if (effects.empty() || !dialect().has_flow()) return;
  const auto awaited = effects_awaited(graph(), region, effects);
  NodeId barrier;
  for (const UseId use : graph().operands(graph().result(region))) {
    ValueId& result = results[graph().position(use)];
    if (!result) continue;
    const auto found = awaited.find(graph().producer(graph().value(use)));
    const Bits missing = ~(found == awaited.end() ? Bits(effects.size()) : found->second);
    if (missing.none()) continue;
    const NodeId carrier = build({.op = dialect().identity_op(), .operands = {result}});
    result = graph().output(carrier);
    if (missing.count() <= kMostDirectEdges) {
      for (std::size_t i = missing.find_first(); i != Bits::npos; i = missing.find_next(i)) {
        depend(copies.at(effects[i]), carrier);
      }
      continue;
    }
    if (!barrier) {
      barrier = build({.op = dialect().barrier_op(), .anchored = false});
      for (const NodeId effect : effects) depend(copies.at(effect), barrier);
    }
    depend(barrier, carrier);
  }
}

// It would otherwise stay for what waits for it, and its effects would happen twice.
void Application::retire_inlined_root() {
  if (!edits_.has<edit::Inline>() || !root_ || is_erased(root_) || !is_replaceable(root_)) return;
  const IdRange<ValueId> outputs = graph().outputs(root_);
  const bool would_stay = outputs.empty() || !graph().control_uses(root_).empty();
  if (!would_stay || !graph().has_side_effects(root_)) return;

  std::vector<NodeId> heirs;
  std::unordered_set<ValueId> replaced;
  for (const auto& [old_value, new_value, only_use] : replacements()) {
    if (only_use || graph().producer(old_value) != root_) continue;
    replaced.insert(old_value);
    heirs.push_back(graph().producer(new_value));
  }
  const auto is_read = [&](ValueId value) {
    return !replaced.contains(value) && !graph().uses(value).empty();
  };
  if (std::ranges::any_of(outputs, is_read) || (heirs.empty() && !outputs.empty())) return;
  std::vector<NodeId> inputs = heirs;
  for (const NodeId draft : drafts()) internals_.append_predecessors(draft, inputs);
  if (std::ranges::count(inputs, root_) > 0) return;

  edits_.add(edit::Rewrite{});
  for (const NodeId heir : heirs) edits_.add(edit::Heir{heir});
}

void Application::check_options(RegionId region, const InlineOptions& options) const {
  const auto check_type = [this](ValueId old_value, ValueId new_value) {
    const Type old_type = graph().type(usable(old_value));
    if (!provably_different(old_type, graph().type(usable(new_value)))) return;
    throw Skip(fmt::format("would change the type of {} from {} to {}", graph().label(old_value),
                           to_string(old_type), to_string(graph().type(new_value))));
  };
  const auto check_place = [&](NodeId node) {
    if (graph().region(node) == region) return;
    throw Error(
        fmt::format("{} is not in the graph '{}'", graph().label(node), graph().name(region)));
  };
  // In order, so that the message does not depend on a hash.
  for (const auto& [old_value, with] : std::map(options.values.begin(), options.values.end())) {
    // Where graphs nest, it may be a value that the graph captures.
    if (!dialect().nests_graphs()) check_place(graph().producer(usable(old_value)));
    check_type(old_value, with);
  }
  for (const auto& [use, with] : std::map(options.uses.begin(), options.uses.end())) {
    check_place(graph().user(use));
    check_type(graph().value(use), with);
  }
  if (!options.results) return;
  for (const ValueId result : *options.results) check_place(graph().producer(usable(result)));
}

std::vector<NodeId> Application::nodes_to_inline(RegionId region,
                                                 const InlineOptions& options) const {
  std::vector<NodeId> nodes;
  if (!options.results) {
    nodes = graph().nodes(region).to_vector();
  } else {
    const auto append_source = [&](ValueId value, std::vector<NodeId>& sources) {
      if (value && !options.values.contains(value) &&
          graph().region(graph().producer(value)) == region) {
        sources.push_back(graph().producer(value));
      }
    };
    const auto append_inputs = [&](NodeId node, std::vector<NodeId>& inputs) {
      for (const UseId use : graph().operands(node)) {
        if (!options.uses.contains(use)) append_source(graph().value(use), inputs);
      }
      for (const UseId use : graph().captures(node)) append_source(graph().value(use), inputs);
      for (const ControlId edge : graph().control_inputs(node))
        inputs.push_back(graph().source(edge));
    };
    std::vector<NodeId> starts;
    for (const ValueId result : *options.results) append_source(result, starts);
    SparseColors<NodeId> needed;
    std::vector<NodeId> scratch;
    for (const NodeId start : starts) {
      visit_from(unfolding(append_inputs, scratch), start, boost::make_assoc_property_map(needed),
                 at_event<boost::on_finish_vertex>([&](NodeId node) { nodes.push_back(node); }));
    }
    std::ranges::sort(nodes, [this](NodeId a, NodeId b) { return graph().precedes(a, b); });
  }
  std::erase_if(nodes, [this](NodeId node) { return graph().is_parameter(node); });
  return nodes;
}

std::vector<ValueId> Application::inline_changed(RegionId region,
                                                 std::span<const ValueId> arguments,
                                                 const InlineOptions& options) {
  const std::vector<NodeId> parameters(graph().parameters(region).begin(),
                                       graph().parameters(region).end());
  if (arguments.size() != parameters.size()) {
    throw Error(fmt::format("the graph '{}' takes {} arguments, not {}", graph().name(region),
                            parameters.size(), arguments.size()));
  }
  check_options(region, options);
  forecast_.note(region, root_);
  const std::vector<NodeId> effects =
      options.results ? std::vector<NodeId>() : last_effects(region);
  if (!options.results) edits_.add(edit::Inline{region});
  ValueMap values;
  std::unordered_map<NodeId, NodeId> copies;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    values[graph().output(parameters[i])] = arguments[i] ? usable(arguments[i]) : ValueId();
    if (arguments[i] && !graph().control_uses(parameters[i]).empty()) {
      copies[parameters[i]] = control_source(arguments[i]);
    }
  }

  for (const auto& [old_value, with] : options.values) values[old_value] = with;

  const std::vector<NodeId> nodes = nodes_to_inline(region, options);
  for (const NodeId node : nodes) {
    copies[node] = copy_node(node, region_, values);
    for (const ValueId output : graph().outputs(node)) {
      if (const auto with = options.values.find(output); with != options.values.end()) {
        values[output] = with->second;
      }
    }
  }
  for (const NodeId node : nodes) {
    const NodeId copy = copies.at(node);
    connect_copy(node, copy, values);
    for (const UseId use : graph().operands(node)) {
      if (const auto with = options.uses.find(use); with != options.uses.end()) {
        editor_.set_draft_operand(graph().operands(copy)[graph().position(use)], with->second);
      }
    }
    for (const ControlId edge : graph().control_inputs(node)) {
      depend(usable(copies[graph().source(edge)]), copy);
    }
    if (graph().operands(node).empty() && graph().control_inputs(node).empty()) anchor(copy);
    // A changed copy of a body keeps what the body had, and its place in the control order.
    if (is_draft(region_) && !options.results && is_unread(graph(), node)) keep(copy);
  }
  for (const NodeId effect : effects) edits_.add(edit::Effect{copies.at(effect)});

  const auto copy_of = [&](ValueId value) {
    const auto copy = values.find(value);
    return copy == values.end() ? value : copy->second;
  };
  std::vector<ValueId> results;
  if (options.results) {
    std::ranges::transform(*options.results, std::back_inserter(results), copy_of);
    return results;
  }
  for (const UseId use : graph().operands(graph().result(region))) {
    const auto with = options.uses.find(use);
    results.push_back(with != options.uses.end() ? with->second : copy_of(graph().value(use)));
  }
  await_effects(region, effects, copies, results);
  return results;
}

}  // namespace regraft
