// Runs strategies.

#include "engine/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "engine/apply/committer.h"
#include "engine/run/interpreter.h"
#include "engine/run/ledger.h"
#include "engine/run/needed_analyses.h"
#include "engine/run/worklist.h"
#include "engine/scoped.h"
#include "engine/session_state.h"

namespace regraft {
namespace {

using Kind = Strategy::Kind;

/// A strategy made ready to run: neighbouring rules are one step, with one index.
struct Step {
  const Strategy* strategy = nullptr;
  std::vector<const Rule*> rules;
  std::optional<RuleIndex> index;
  /// One per rule, or the builtin's.
  std::vector<Ledger::Account> accounts;
  std::vector<Step> steps;
};

class Runner final : public Pass {
 public:
  Runner(SessionState& state, Graph& graph, const Observer& observer)
      : Pass(state),
        editor_(graph),
        application_(state, graph),
        committer_(graph, application_),
        interpreter_(application_),
        ledger_(graph, observer),
        typed_revision_(graph.revision()) {}

  Step prepare(const Strategy& strategy) {
    Step step{.strategy = &strategy};
    if (strategy.kind == Kind::Rule) add_rules(step, {&strategy, 1});
    if (strategy.kind == Kind::Builtin) {
      step.accounts = {ledger_.open(strategy.builtin->name, strategy.span)};
    }
    const auto is_rule = [](const Strategy& child) { return child.kind == Kind::Rule; };
    for (auto child = strategy.steps.begin(); child != strategy.steps.end();) {
      if (strategy.kind == Kind::Sequence || !is_rule(*child)) {
        step.steps.push_back(prepare(*child++));
        continue;
      }
      const auto end = std::find_if_not(child, strategy.steps.end(), is_rule);
      add_rules(step.steps.emplace_back(Step{.strategy = &*child}), {child, end});
      child = end;
    }
    return step;
  }

  void run(const Step& step) {
    switch (step.strategy->kind) {
      case Kind::Rule: return settle(step);
      case Kind::Builtin: return run_builtin(step);
      case Kind::Once: return run_once(step);
      case Kind::Fixpoint: return run_fixpoint(step);
      case Kind::Sequence:
        for (const Step& child : step.steps) run(child);
    }
  }

  bool apply(NodeId root, const std::function<void(Rewriter&)>& edit) override {
    if (is_applying_) throw Error("an application cannot start within another");
    if (root && !graph().is_live(root)) return false;
    const Scoped applying(is_applying_, true);
    application_.begin(root);
    bool changed = false;
    try {
      edit(application_);
      changed = committer_.commit();
    } catch (const Skip& skip) {
      ledger_.skipped(pass_account_, place_of(root), skip.what());
    } catch (...) {
      application_.abandon();
      throw;
    }
    if (changed) {
      ledger_.applied(pass_account_, place_of(root), work());
    } else {
      application_.abandon();
    }
    return changed;
  }

  const Ledger& ledger() const { return ledger_; }

 private:
  NodeId place_of(NodeId root) const { return root ? root : graph().result(graph().main_region()); }
  std::size_t work() { return interpreter_.evaluator().steps(); }

  void add_rules(Step& step, std::span<const Strategy> rules) {
    for (const Strategy& strategy : rules) {
      step.rules.push_back(strategy.rule);
      step.accounts.push_back(ledger_.open(strategy.rule->name, strategy.rule->span));
    }
    step.index.emplace(step.rules);
  }

  /// Rewrites may have made more known of types that were inferred before them.
  void begin_sweep() {
    if (std::exchange(typed_revision_, graph().revision()) != graph().revision()) {
      editor_.forget_inferred_types();
    }
    ledger_.swept();
  }

  /// Whether one of the step's rules applied.
  bool offer(const Step& step, NodeId node) {
    ledger_.visited();
    step.index->find(graph(), node, candidates_);
    for (const std::uint32_t position : candidates_) {
      const Ledger::Account account = step.accounts[position];
      if (interpreter_.attempt(*step.rules[position], node,
                               [this] { return committer_.commit(); })) {
        ledger_.applied(account, node, work());
        return true;
      }
      if (!interpreter_.skip_reason().empty()) {
        ledger_.skipped(account, node, interpreter_.skip_reason());
      }
    }
    return false;
  }

  void settle(const Step& step) {
    const Ledger::Allowance allowance(ledger_, work());
    auto frozen = state().exchange_frozen(std::nullopt);
    for (bool changed = true; std::exchange(changed, false);) {
      begin_sweep();
      Worklist worklist(graph(), *step.index, graph().node_limit());
      while (const NodeId node = worklist.next()) {
        if (!offer(step, node)) continue;
        worklist.revisit(committer_.touched(), committer_.released());
        changed = true;
      }
    }
    state().exchange_frozen(std::move(frozen));
  }

  void run_fixpoint(const Step& step) {
    const Ledger::Allowance allowance(ledger_, work());
    auto frozen = state().exchange_frozen(std::nullopt);
    // It is over when each step has seen the graph as it now is, and had nothing more to do.
    std::size_t content = 0;
    for (std::size_t turn = 0; content < step.steps.size(); ++turn) {
      const Step& child = step.steps[turn % step.steps.size()];
      const std::uint64_t before = graph().revision();
      run(child);
      const Kind kind = child.strategy->kind;
      const bool settles_itself = kind == Kind::Rule || kind == Kind::Fixpoint;
      content = graph().revision() == before ? content + 1 : (settles_itself ? 1 : 0);
    }
    state().exchange_frozen(std::move(frozen));
  }

  void run_once(const Step& step) {
    const std::size_t node_limit = graph().node_limit();
    auto outer = state().exchange_frozen(std::vector<SessionState::Result>());
    begin_sweep();
    for (const Step& child : step.steps) {
      for (const detail::AnalysisKey& analysis : needed_analyses(child.rules)) {
        state().prepare(analysis);
      }
    }
    for (const Step& child : step.steps) {
      if (child.rules.empty()) {
        run(child);
        continue;
      }
      Worklist worklist(graph(), *child.index, node_limit);
      while (const NodeId node = worklist.next()) offer(child, node);
    }
    state().exchange_frozen(std::move(outer));
  }

  void run_builtin(const Step& step) {
    const Strategy& strategy = *step.strategy;
    begin_sweep();
    pass_account_ = step.accounts[0];
    try {
      at_place(strategy.span, [&] {
        strategy.builtin->call({.session = this, .pass = this}, strategy.arguments);
      });
    } catch (const Skip& skip) {
      ledger_.skipped(pass_account_, place_of(NodeId()), skip.what());
    }
  }

  GraphEditor editor_;
  Application application_;
  Committer committer_;
  Interpreter interpreter_;
  Ledger ledger_;
  std::uint64_t typed_revision_;
  std::vector<std::uint32_t> candidates_;
  Ledger::Account pass_account_ = 0;
  bool is_applying_ = false;
};

}  // namespace

std::vector<RuleCount> run(const Program& program, const Strategy& strategy, Graph& graph,
                           const Observer& observer) {
  GraphEditor editor(graph);
  editor.set_op_table(program.ops);
  if (graph.revision() > 0) editor.forget_inferred_types();
  SessionState state(graph, program.params, &observer);
  Runner runner(state, graph, observer);
  runner.run(runner.prepare(strategy));
  return runner.ledger().counts();
}

Datum analyze(const detail::Builtin& analysis, const std::vector<Param>& params, Graph& graph,
              const Observer& observer) {
  SessionState state(graph, params, &observer);
  Session session(state);
  try {
    return at_place(Span(), [&] { return analysis.call({.session = &session}, {}); });
  } catch (const Skip& skip) {
    throw Error(skip.what());
  }
}

}  // namespace regraft
