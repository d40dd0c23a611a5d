// The engine's entry points.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/match/miss.h"
#include "engine/program/observer.h"
#include "engine/program/program.h"
#include "regraft/graph.h"

namespace regraft {

struct RuleCount {
  std::string rule;
  std::size_t applied = 0;
  std::size_t skipped = 0;
};

/// Runs a strategy of `program`. Gives a count for each rule and builtin pass that it holds.
std::vector<RuleCount> run(const Program& program, const Strategy& strategy, Graph& graph,
                           const Observer& observer = {});

/// Calls a builtin registered with `Registry::analysis`.
Datum analyze(const detail::Builtin& analysis, const std::vector<Param>& params, Graph& graph,
              const Observer& observer = {});

/// What a rule does at one node, or would do.
struct Probe {
  NodeId root;
  /// Whether the rule would apply or, if it has no edits, whether it matches.
  bool matches = false;
  /// The named slots, if it matches. What was built for them is `None`.
  Attributes bindings;
  Miss miss;
};

/// Tries the rule at each node whose op fits its root, or only at `only`, and leaves the graph as
/// it was. Misses are reported only if `explain` is set.
void probe(const Program& program, const Rule& rule, Graph& graph, NodeId only, bool explain,
           const std::function<void(Probe)>& report);

/// Fills an empty graph with a test's inputs, and with what `outputs` builds from them.
void build_test_graph(const Program& program, const Test& test, const Expr& outputs, Graph& graph);

}  // namespace regraft
