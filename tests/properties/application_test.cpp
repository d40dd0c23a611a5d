// What holds after every application, whatever the rule tried to do.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <set>

#include "api/access.h"
#include "engine/analysis/invariants.h"
#include "regraft/graph.h"
#include "tests/properties/random_rules.h"

namespace regraft::properties {
namespace {

/// The nodes of a region, and then its result node.
std::vector<NodeId> all_nodes(const Graph& graph, RegionId region) {
  std::vector<NodeId> nodes = graph.nodes(region).to_vector();
  nodes.push_back(graph.result(region));
  return nodes;
}

/// Everything that the graph's interface shows, with ids and the order of every list.
std::map<RegionId, std::string> snapshot(const Graph& graph) {
  const auto ids = [](const auto& ring) {
    return joined(ring.to_vector(), [](auto id) { return std::to_string(id.index()); });
  };
  std::map<RegionId, std::string> texts;
  for (const RegionId region : graph.regions()) {
    std::string& text = texts[region];
    for (const NodeId node : all_nodes(graph, region)) {
      text += fmt::format("{} {} {} {} {} after [{}] before [{}]", node.index(), graph.name(node),
                          graph.op(node).str(), graph.device(node).str(),
                          graph.is_hidden(node) ? "" : repr(&graph, graph.attributes(node)),
                          ids(graph.control_inputs(node)), ids(graph.control_uses(node)));
      for (const UseId use : graph.operands(node)) {
        text += fmt::format(" <- {}", graph.value(use).index());
      }
      for (const ValueId value : graph.outputs(node)) {
        text += fmt::format(" -> {} [{}]", graph.name(value), ids(graph.uses(value)));
      }
      text += '\n';
    }
  }
  return texts;
}

RC_GTEST_PROP(Application, KeepsTheInvariantsOrChangesNothing, ()) {
  const Spelling spelling = one_of(spellings());
  Model model = to_model(spelling, random_sketch(spelling.ops));
  const Graph& graph = api::Access::graph(model);
  const Rules rules = random_rules(spelling);
  check_invariants(graph);
  auto before = snapshot(graph);
  std::set<RegionId> was_called;
  const auto note_calls = [&] {
    for (const RegionId region : graph.regions()) {
      if (!graph.callers(region).empty()) was_called.insert(region);
    }
  };
  note_calls();
  std::set<std::string> outcomes;
  const auto trace = [&](std::string_view line) {
    RC_LOG() << line << '\n';
    const bool skipped = line.starts_with("skipped");
    outcomes.emplace(skipped ? "skipped" : "applied");
    check_invariants(graph);
    auto after = snapshot(graph);
    if (skipped) RC_ASSERT(after == before);
    before = std::move(after);
    note_calls();
  };
  try {
    model.apply(rules, {.trace = trace});
  } catch (const Error& error) {
    RC_LOG() << error.what() << '\n';
    outcomes.emplace("refused");
  }
  // The end of a run takes away only the functions that have lost their last caller.
  check_invariants(graph);
  std::erase_if(before, [&](const auto& entry) {
    return !graph.is_live(entry.first) && was_called.contains(entry.first) &&
           graph.callers(entry.first).empty();
  });
  RC_ASSERT(snapshot(graph) == before);
  RC_TAG(outcomes);
}

}  // namespace
}  // namespace regraft::properties
