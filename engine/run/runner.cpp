// Runs strategies.

#include "engine/run/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <optional>

#include "engine/commit/committer.h"
#include "engine/graph/uncalled.h"
#include "engine/program/session_state.h"
#include "engine/run/callers_first.h"
#include "engine/run/checking.h"
#include "engine/run/interpreter.h"
#include "engine/run/ledger.h"
#include "engine/run/needed_analyses.h"
#include "engine/run/stretch.h"
#include "engine/run/worklist.h"
#include "engine/support/scoped.h"

namespace regraft {
namespace {

using Kind = Strategy::Kind;

/// A strategy made ready to run: neighbouring rules are one step, with one index.
struct Step {
  const Strategy* strategy = nullptr;
  std::vector<const RuleOutline*> outlines;
  /// One per outline; null until it is needed.
  std::vector<const Rule*> rules;
  std::optional<RuleIndex> index;
  /// One per rule, or the builtin's.
  std::vector<Ledger::Account> accounts;
  std::vector<Step> steps;
  /// The revision of the graph at which the step last had nothing to do.
  std::optional<std::uint64_t> content_at;
  /// Whether the builtin has been seen to take its nodes from `Pass::nodes`.
  bool goes_by_node = false;
  /// Whether one of the rules may inline; absent until that matters.
  std::optional<bool> inlines;
};

/// Lists the steps within a fixpoint that can run on a few nodes at a time. False if a `sequence`
/// or a `once` among them promises that the whole graph is treated in turn.
bool append_local_steps(Step& step, std::vector<Step*>& local) {
  const Kind kind = step.strategy->kind;
  if (kind == Kind::Rule || step.goes_by_node) local.push_back(&step);
  return kind != Kind::Sequence && kind != Kind::Once &&
         std::ranges::all_of(step.steps,
                             [&](Step& child) { return append_local_steps(child, local); });
}

class Runner final : public Pass {
 public:
  Runner(SessionState& state, Graph& graph, const Observer& observer)
      : Pass(state),
        edited_(graph),
        editor_(graph),
        application_(state, graph),
        committer_(graph, application_),
        interpreter_(application_),
        ledger_(graph, observer, application_.forecast()),
        typed_revision_(graph.revision()) {}

  Step prepare(const Strategy& strategy) {
    Step step{.strategy = &strategy};
    if (strategy.kind == Kind::Rule) add_rules(step, {&strategy, 1});
    if (strategy.kind == Kind::Builtin) {
      step.accounts = {ledger_.open(strategy.builtin->name)};
      ledger_.locate(step.accounts[0], strategy.span);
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

  void run(Step& step) {
    const std::uint64_t before = graph().revision();
    if (step.content_at == before) return;
    const Kind kind = step.strategy->kind;
    switch (kind) {
      case Kind::Rule: settle(step); break;
      case Kind::Builtin:
        begin_sweep();
        call_builtin(step);
        break;
      case Kind::Once: run_once(step); break;
      case Kind::Fixpoint: run_fixpoint(step); break;
      case Kind::Sequence: run_each(step); break;
    }
    if (kind == Kind::Rule || kind == Kind::Fixpoint || graph().revision() == before) {
      step.content_at = graph().revision();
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
      changed = commit();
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
    if constexpr (checking::kEnabled) checking::after_application(graph(), "a builtin pass");
    return changed;
  }

  std::vector<NodeId> nodes() override {
    builtin_step_->goes_by_node = true;
    if (stretch_ != nullptr) return {stretch_->nodes().begin(), stretch_->nodes().end()};
    return Pass::nodes();
  }

  bool remove_uncalled_functions() override {
    if (is_applying_) throw Error("functions cannot be removed within an application");
    if (!regraft::remove_uncalled_functions(edited_, [](RegionId) { return false; })) return false;
    editor_.advance_revision();
    ledger_.applied(pass_account_, place_of(NodeId()), work());
    return true;
  }

  const Ledger& ledger() const { return ledger_; }

 private:
  NodeId place_of(NodeId root) const { return root ? root : graph().result(graph().main_region()); }
  std::size_t work() { return interpreter_.evaluator().steps(); }

  bool commit() {
    if constexpr (checking::kEnabled) checking::before_commit(committer_);
    if (!committer_.commit()) return false;
    interpreter_.note_changes(committer_.touched());
    if (!is_within_once_) committer_.drop_removed_tensors();
    return true;
  }

  void add_rules(Step& step, std::span<const Strategy> rules) {
    for (const Strategy& strategy : rules) {
      const RuleOutline& outline = strategy.outline != nullptr
                                       ? *strategy.outline
                                       : outlines_.emplace_back(outline_of(*strategy.rule));
      step.outlines.push_back(&outline);
      step.accounts.push_back(ledger_.open(outline.name));
    }
    step.rules.resize(step.outlines.size());
    step.index.emplace(step.outlines);
  }

  const Rule& rule_at(Step& step, std::size_t position) {
    const Rule*& rule = step.rules[position];
    if (rule == nullptr) {
      rule = &step.outlines[position]->rule();
      ledger_.locate(step.accounts[position], rule->span);
    }
    return *rule;
  }

  /// Rewrites may have made more known of types that were inferred before them.
  void begin_sweep() {
    if (std::exchange(typed_revision_, graph().revision()) != graph().revision()) {
      editor_.forget_inferred_types();
    }
    ledger_.swept();
  }

  /// Whether one of the step's rules applied.
  bool offer(Step& step, NodeId node) {
    ledger_.visited();
    step.index->find(graph(), node, candidates_);
    for (const std::uint32_t position : candidates_) {
      const Ledger::Account account = step.accounts[position];
      const Rule& rule = rule_at(step, position);
      const bool applied = interpreter_.attempt(rule, node, [this] { return commit(); });
      if constexpr (checking::kEnabled) {
        if (applied || !interpreter_.skip_reason().empty()) {
          checking::after_application(graph(), rule.name);
        }
      }
      if (applied) {
        ledger_.applied(account, node, work());
        return true;
      }
      if (!interpreter_.skip_reason().empty()) {
        ledger_.skipped(account, node, interpreter_.skip_reason());
      }
    }
    return false;
  }

  std::span<const Rule* const> all_rules(Step& step) {
    for (std::size_t i = 0; i < step.rules.size(); ++i) rule_at(step, i);
    return step.rules;
  }

  /// Among a few regions the order costs little, and is not worth loading every rule for.
  bool needs_callers_first(Step& step) {
    constexpr std::size_t kFewRegions = 16;
    if (graph().region_limit() <= kFewRegions) return false;
    if (!step.inlines) step.inlines = may_inline(all_rules(step));
    return *step.inlines;
  }

  void settle(Step& step) {
    const Ledger::Allowance allowance(ledger_, work());
    auto frozen = state().exchange_frozen(std::nullopt);
    for (bool is_first = true; !sweep_settles(step, is_first);) is_first = false;
    state().exchange_frozen(std::move(frozen));
  }

  /// Offers every node, and tells whether no rule of the step applies anywhere after that.
  bool sweep_settles(Step& step, bool is_first) {
    begin_sweep();
    const std::uint64_t before = graph().revision();
    std::optional<CallersFirst> order;
    if (needs_callers_first(step)) order.emplace(edited_);
    Worklist worklist(graph(), order ? census_.of(graph(), order->regions()) : census_.of(graph()),
                      *step.index, graph().node_limit());
    bool is_in_order = !order && !(checking::kEnabled && checking::shuffles());
    std::vector<NodeId> missed;
    while (const NodeId node = worklist.next()) {
      if (order && order->is_abandoned(graph().region(node))) continue;
      if (!offer(step, node)) {
        if (!candidates_.empty()) missed.push_back(node);
        continue;
      }
      is_in_order = is_in_order && committer_.was_plain();
      worklist.revisit(committer_.touched());
      if (!missed.empty()) worklist.revisit_released(committer_.released());
      worklist.revisit_root(node);
      // Most rules settle in one sweep, and need not pay for this.
      if (!is_first) worklist.revisit_sources(committer_.touched());
    }
    if (graph().revision() == before) return true;
    return is_in_order && worklist.has_reached_all() && still_miss(step, missed);
  }

  /// Stands for a last sweep, where each node was offered after the last change to the ops that the
  /// index looks at. Only a node at which a rule was tried and failed can then have come to match.
  bool still_miss(Step& step, std::span<const NodeId> missed) {
    begin_sweep();
    const auto applies = [&](NodeId node) { return graph().is_live(node) && offer(step, node); };
    if (std::ranges::any_of(missed, applies)) return false;
    if constexpr (checking::kEnabled) {
      checking::after_settling(graph(), *step.index, missed);
    }
    return true;
  }

  void run_each(Step& step) {
    for (Step& child : step.steps) run(child);
  }

  void run_fixpoint(Step& step) {
    const Ledger::Allowance allowance(ledger_, work());
    auto frozen = state().exchange_frozen(std::nullopt);
    constexpr std::size_t kOrdinaryRounds = 6;
    for (std::size_t round = 1;; ++round) {
      const std::uint64_t before = graph().revision();
      run_each(step);
      if (graph().revision() == before) break;
      if (round >= kOrdinaryRounds) settle_in_stretches(step);
    }
    state().exchange_frozen(std::move(frozen));
  }

  /// Each step gets its turn on a stretch only when those before it have nothing to do there.
  void settle_in_stretches(Step& fixpoint) {
    std::vector<Step*> steps;
    if (!append_local_steps(fixpoint, steps)) return;
    Stretch stretch(graph());
    const Scoped<const Stretch*> focus(stretch_, &stretch);
    const auto changes_stretch = [&](Step* step) {
      const std::uint64_t before = graph().revision();
      if (step->goes_by_node) call_builtin(*step);
      for (const NodeId node : stretch.nodes()) {
        if (!step->index || !graph().is_live(node)) continue;
        if (step->index->covers(graph().op(node))) offer(*step, node);
      }
      return graph().revision() != before;
    };
    while (!stretch.nodes().empty()) {
      for (const NodeId node : stretch.nodes()) editor_.forget_inferred_types(node);
      std::ranges::any_of(steps, changes_stretch) ? stretch.refresh() : stretch.advance();
    }
  }

  void run_once(Step& step) {
    const Scoped within(is_within_once_, true);
    const std::size_t node_limit = graph().node_limit();
    auto outer = state().exchange_frozen(std::vector<SessionState::Result>());
    begin_sweep();
    for (Step& child : step.steps) {
      for (const detail::AnalysisKey& analysis : needed_analyses(all_rules(child))) {
        state().prepare(analysis);
      }
    }
    for (Step& child : step.steps) {
      if (child.rules.empty()) {
        run(child);
        continue;
      }
      Worklist worklist(graph(), census_.of(graph()), *child.index, node_limit);
      while (const NodeId node = worklist.next()) offer(child, node);
    }
    state().exchange_frozen(std::move(outer));
  }

  void call_builtin(Step& step) {
    const Strategy& strategy = *step.strategy;
    builtin_step_ = &step;
    pass_account_ = step.accounts[0];
    try {
      at_place(strategy.span, [&] {
        strategy.builtin->call({.session = this, .pass = this}, strategy.arguments);
      });
    } catch (const Skip& skip) {
      ledger_.skipped(pass_account_, place_of(NodeId()), skip.what());
    }
  }

  Graph& edited_;
  GraphEditor editor_;
  Application application_;
  Committer committer_;
  Interpreter interpreter_;
  /// For the rules that come without one.
  std::deque<RuleOutline> outlines_;
  Ledger ledger_;
  Census census_;
  std::uint64_t typed_revision_;
  std::vector<std::uint32_t> candidates_;
  Ledger::Account pass_account_ = 0;
  Step* builtin_step_ = nullptr;
  /// Null while steps run on the whole graph.
  const Stretch* stretch_ = nullptr;
  bool is_applying_ = false;
  /// Analyses and cached calls then outlast edits, and may name constants that have been removed.
  bool is_within_once_ = false;
};

}  // namespace

std::vector<RuleCount> run(const Program& program, const Strategy& strategy, Graph& graph,
                           const Observer& observer) {
  GraphEditor editor(graph);
  editor.set_op_table(program.ops);
  if (graph.revision() > 0) editor.forget_inferred_types();
  SessionState state(graph, program.params, &observer);
  Runner runner(state, graph, observer);
  Step main = runner.prepare(strategy);
  const std::uint64_t revision = graph.revision();
  const auto tidy = [&] {
    if (graph.revision() == revision) return;
    // Not before, since a later rule may still call one by its name.
    remove_abandoned_functions(graph);
    editor.tidy();
  };
  try {
    runner.run(main);
  } catch (const Error&) {
    // The applications so far stand, and a program may still write the model.
    tidy();
    throw;
  }
  tidy();
  if constexpr (checking::kEnabled) checking::after_run(graph);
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
