#include "dsl/lower/strategies.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "dsl/check/builtin_calls.h"
#include "dsl/lower/expressions.h"
#include "regraft/plugin.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

std::optional<Strategy::Kind> combinator(std::string_view name) {
  if (name == "sequence") return Strategy::Kind::Sequence;
  if (name == "once") return Strategy::Kind::Once;
  if (name == "fixpoint") return Strategy::Kind::Fixpoint;
  return std::nullopt;
}

/// A fixpoint of rules alone.
bool is_family(const Strategy& strategy) {
  return strategy.kind == Strategy::Kind::Fixpoint &&
         std::ranges::all_of(strategy.steps, [](const Strategy& step) {
           return step.kind == Strategy::Kind::Rule;
         });
}

/// A fixpoint takes a family's rules for its own, since neighbouring rules share one sweep.
void add_step(Strategy& strategy, Strategy step) {
  if (step.kind == Strategy::Kind::Sequence && step.steps.empty()) return;
  if (strategy.kind == Strategy::Kind::Fixpoint && is_family(step)) {
    std::ranges::move(step.steps, std::back_inserter(strategy.steps));
  } else {
    strategy.steps.push_back(std::move(step));
  }
}

/// Gives an empty sequence in place of a step that is skipped.
Strategy unless_skipped(const Context& context, const std::string& name, Strategy step) {
  Workspace& workspace = context.workspace();
  if (step.kind != Strategy::Kind::Rule || step.rule->name != name)
    workspace.steps.names.insert(name);
  if (std::ranges::count(workspace.skipped, name) == 0) return step;
  for_each_rule(step, [&](const Rule& rule) { workspace.steps.silenced.insert(rule.name); });
  return {.span = step.span};
}

class StrategyLowerer {
 public:
  Strategy lower(const Context& context, const Syntax& term) {
    if (!context.may_expand(term, depth_)) return {};
    ++depth_;
    Strategy strategy = dispatch(context, term);
    --depth_;
    return strategy;
  }

  Strategy step(const Context& context, const Definition& definition, const Syntax& use) {
    return unless_skipped(context, definition.name(), expand(context, definition, use));
  }

  Strategy expand(const Context& context, const Definition& definition, const Syntax& use) {
    if (definition.rule != nullptr) {
      return {.kind = Strategy::Kind::Rule, .rule = definition.rule, .span = use.span};
    }
    if (definition.syntax().is(Kind::Import)) return main(context.at(definition), use);
    if (std::ranges::count(open_, &definition) != 0) {
      context.error(use, fmt::format("pass '{}' contains itself; to repeat, use fixpoint(...)",
                                     definition.name()));
      return {};
    }
    open_.push_back(&definition);
    Strategy strategy = lower(context.at(definition), definition.syntax()[1]);
    open_.pop_back();
    return strategy;
  }

  Strategy main(const Context& context, const Syntax& use) {
    if (const Definition* declared = context.module().main()) return step(context, *declared, use);
    Strategy all{.kind = Strategy::Kind::Fixpoint, .span = use.span};
    for (const Definition& definition : context.module().definitions()) {
      if (definition.rule == nullptr) continue;
      if (!context.may_expand(definition.syntax(), depth_)) break;
      add_step(all, step(context, definition, definition.declaration->name()));
      if (all.span.file == nullptr) all.span = definition.declaration->name().span;
    }
    return all;
  }

 private:
  Strategy dispatch(const Context& context, const Syntax& term) {
    const bool called = term.is(Kind::Call);
    const Syntax& name = called ? term[0] : term;
    if (!name.is(Kind::Name)) {
      context.error(term, "expected a rule, a pass, sequence(...), once(...) or fixpoint(...)");
      return {};
    }
    if (const auto kind = combinator(name.text); kind && called) {
      Strategy strategy{.kind = *kind, .span = term.span};
      for (const Syntax& part : term.from(1)) add_step(strategy, lower(context, part));
      return strategy;
    }
    // With parentheses a builtin is meant, so that `pass cse = sequence(cse(), ...)` can be said.
    const bool is_builtin = called && context.builtins().find(name.text) != nullptr;
    if (const Definition* definition = is_builtin ? nullptr : context.find(Space::Step, name)) {
      if (called) context.error(term, fmt::format("write '{}' without parentheses", name.text));
      return step(context, *definition, name);
    }
    if (name.text == "main") {
      if (open_.empty()) return main(context, name);
      context.error(name, "this file has no 'pass main' to refer to");
      return {};
    }
    const detail::Builtin* builtin = find_builtin(context, name, detail::Role::Pass);
    if (builtin == nullptr) return {};
    return unless_skipped(
        context, builtin->name,
        {.kind = Strategy::Kind::Builtin,
         .builtin = builtin,
         .arguments = ExpressionLowerer::constant_arguments(context, term, *builtin),
         .span = term.span});
  }

  /// The passes that are being expanded.
  std::vector<const Definition*> open_;
  std::size_t depth_ = 0;
};

}  // namespace

Strategy lower_strategy(const Context& context, const Syntax& term) {
  return StrategyLowerer().lower(context, term);
}

Strategy lower_step(const Context& context, const Definition& definition) {
  return StrategyLowerer().step(context, definition, definition.declaration->name());
}

Strategy lower_main(const Context& context) { return StrategyLowerer().main(context, {}); }

}  // namespace regraft::dsl
