// Tries a rule without changing the graph, for `find` and `explain`.

#include <algorithm>

#include "engine/commit/committer.h"
#include "engine/match/mismatch.h"
#include "engine/match/rule_index.h"
#include "engine/program/session_state.h"
#include "engine/run/interpreter.h"
#include "engine/run/runner.h"

namespace regraft {
namespace {

bool edits_graph(const Rule& rule) {
  return std::ranges::any_of(rule.clauses, [](const Clause& clause) {
    return clause.kind != Clause::Kind::Match && clause.kind != Clause::Kind::Where &&
           clause.kind != Clause::Kind::Let;
  });
}

/// Drafts are discarded with the attempt, so their ids may not leave it.
Datum without_drafts(const Application& application, const Datum& datum) {
  const Graph& graph = application.graph();
  switch (datum.kind()) {
    case Datum::Kind::Node: return application.is_draft(datum.as_node()) ? Datum() : datum;
    case Datum::Kind::Value:
      return application.is_draft(graph.producer(datum.as_value())) ? Datum() : datum;
    case Datum::Kind::Region: return graph.is_live(datum.as_region()) ? datum : Datum();
    case Datum::Kind::List: {
      if (application.drafts().empty()) return datum;
      List list = datum.as_list();
      for (Datum& element : list) element = without_drafts(application, element);
      return list;
    }
    default: return datum;
  }
}

Attributes named_bindings(const Rule& rule, const Application& application,
                          const Bindings& bindings) {
  Attributes named;
  for (Slot slot = 0; slot < rule.slot_names.size(); ++slot) {
    if (rule.slot_names[slot].empty()) continue;
    assign(named, Symbol(rule.slot_names[slot]), without_drafts(application, bindings[slot]));
  }
  return named;
}

}  // namespace

void probe(const Program& program, const Rule& rule, Graph& graph, NodeId only, bool explain,
           const std::function<void(Probe)>& report) {
  GraphEditor(graph).set_op_table(program.ops);
  SessionState state(graph, program.params);
  Application application(state, graph);
  Committer committer(graph, application);
  Interpreter interpreter(application);
  MissRecorder recorder;
  if (explain) interpreter.record_misses(&recorder);

  const bool must_change = edits_graph(rule);
  const auto try_at = [&](NodeId node) {
    Probe result{.root = node};
    result.matches = interpreter.attempt(rule, node, [&] {
      if (must_change && !committer.rehearse()) throw Skip("it would change nothing");
      result.bindings = named_bindings(rule, application, interpreter.bindings());
      return true;
    });
    application.abandon();
    result.miss = recorder.take();
    if (result.matches) result.miss = {};
    if (result.matches || explain) report(std::move(result));
  };

  if (only) return try_at(only);
  const RuleOutline outline = outline_of(rule);
  const RuleOutline* const rules = &outline;
  const RuleIndex index({&rules, 1});
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region).to_vector()) {
      if (index.covers(graph.op(node))) try_at(node);
    }
  }
}

}  // namespace regraft
