// The engine's entry points.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/program/program.h"
#include "regraft/graph.h"

namespace regraft {

/// One application of a rule or a builtin pass that was committed or skipped.
struct Event {
  std::string_view rule;
  NodeId root;
  /// Empty if it was committed.
  std::string_view skip_reason;
};

/// Any of these may be empty.
struct Observer {
  std::function<void(const Graph&, const Event&)> trace;
  std::function<void(std::string_view)> warning;
  /// Called every few thousand nodes, with the applications so far.
  std::function<void(std::size_t)> progress;
};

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

/// How far a rule got at a node, on the attempt that got furthest.
struct Miss {
  /// The pattern or clause that failed.
  Span span;
  /// Where it failed, which may be an inner node.
  NodeId node;
  /// Wanted beside found: "axis is -1, not 1".
  std::string reason;
  /// Greater for a nearer miss; 0 if the root's op is another.
  std::size_t progress = 0;
};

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

/// The value of an expression that needs no graph, such as a default. Throws `SourceError`.
Datum evaluate_constant(const Expr& expr, std::size_t slot_count);

}  // namespace regraft
