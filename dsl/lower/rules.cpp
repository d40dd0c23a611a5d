#include "dsl/lower/rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "dsl/check/misuse.h"
#include "dsl/check/op_calls.h"
#include "dsl/lower/expressions.h"
#include "dsl/lower/patterns.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

/// Whether the pattern names one of the first `bound` slots.
bool is_tied(const Pattern& pattern, Slot bound) {
  const bool has_slot = pattern.kind == Pattern::Kind::Bind || pattern.kind == Pattern::Kind::As ||
                        pattern.kind == Pattern::Kind::KeywordRest;
  return (has_slot && pattern.slot < bound) ||
         std::ranges::any_of(pattern.parts,
                             [bound](const Pattern& part) { return is_tied(part, bound); });
}

class RuleLowerer {
 public:
  explicit RuleLowerer(const Context& context) : context_(context), expressions_(context, scope_) {}

  const Scope& scope() const { return scope_; }

  std::vector<Clause> block(const Syntax& syntax, bool outermost) {
    std::vector<Clause> clauses;
    clauses.reserve(syntax.size());
    for (const Syntax& child : syntax.children) {
      if (child.is(Kind::Match) && !outermost) {
        context_.error(child, "'match' cannot stand inside 'if' or 'for'");
      }
      clauses.push_back(clause(child));
    }
    return clauses;
  }

 private:
  Clause clause(const Syntax& syntax) {
    switch (syntax.kind) {
      case Kind::Match: return match(syntax);
      case Kind::Where: return simple(Clause::Kind::Where, syntax, syntax.children);
      case Kind::Let: return lower_let(context_, scope_, syntax);
      case Kind::Rewrite: return simple(Clause::Kind::Rewrite, syntax, syntax.children);
      case Kind::Replace: return simple(Clause::Kind::Replace, syntax, syntax.children);
      case Kind::Order: return simple(Clause::Kind::Order, syntax, syntax.children);
      case Kind::Erase: return simple(Clause::Kind::Erase, syntax, syntax.children);
      case Kind::Set: return set(syntax);
      case Kind::For: return loop(syntax);
      case Kind::If: return branch(syntax);
      case Kind::Do: return action(syntax);
      default: return simple(Clause::Kind::Fail, syntax, syntax.children);
    }
  }

  Clause simple(Clause::Kind kind, const Syntax& syntax, std::span<const Syntax> operands) {
    Clause lowered{.kind = kind, .span = syntax.span};
    lowered.operands.reserve(operands.size());
    for (const Syntax& operand : operands) lowered.operands.push_back(expressions_.lower(operand));
    return lowered;
  }

  Clause match(const Syntax& syntax) {
    const Slot bound = scope_.size();
    const std::size_t errors = context_.diagnostics().error_count();
    Pattern pattern = lower_pattern(context_, scope_, syntax[0]);
    const bool further = std::exchange(matched_, true);
    if (further && errors == context_.diagnostics().error_count() && !is_tied(pattern, bound)) {
      context_.error(syntax[0], "this match must share a name with an earlier clause");
    }
    return {.kind = Clause::Kind::Match, .pattern = std::move(pattern), .span = syntax.span};
  }

  Clause set(const Syntax& syntax) {
    Clause lowered = simple(Clause::Kind::Set, syntax, syntax.children);
    if (!syntax[0].is(Kind::Attribute)) {
      context_.error(syntax[0], "expected a node's attribute, as in 'set n.axis = 0'");
      return lowered;
    }
    Expr attribute = std::move(lowered.operands[0]);
    lowered.name = attribute.name;
    lowered.property = attribute.property;
    lowered.operands[0] = std::move(attribute.operands[0]);
    return lowered;
  }

  Clause loop(const Syntax& syntax) {
    Clause lowered = simple(Clause::Kind::For, syntax, {&syntax[1], 1});
    lowered.target = expressions_.bind(syntax[0]);
    lowered.body = block(syntax[2], false);
    return lowered;
  }

  Clause branch(const Syntax& syntax) {
    Clause lowered = simple(Clause::Kind::If, syntax, {&syntax[0], 1});
    lowered.body = block(syntax[1], false);
    if (syntax.size() > 2) lowered.otherwise = block(syntax[2], false);
    return lowered;
  }

  Clause action(const Syntax& syntax) {
    Clause lowered{.kind = Clause::Kind::Do, .span = syntax.span};
    lowered.operands.push_back(expressions_.lower_action(syntax[0]));
    return lowered;
  }

  Context context_;
  Scope scope_;
  ExpressionLowerer expressions_;
  bool matched_ = false;
};

void warn_of_unused(const Context& context, const Scope& scope) {
  for (const Scope::Variable& variable : scope.variables()) {
    if (variable.used || variable.name.empty() || variable.name.starts_with('_')) continue;
    context.diagnostics().warning(
        variable.span,
        fmt::format("'{0}' is never used; if that is meant, write '_' or '_{0}'", variable.name));
  }
}

}  // namespace

Rule lower_rule(const Context& context, const Declaration& declaration, bool warn) {
  const Syntax& body = declaration.syntax[1];
  const std::size_t errors = context.diagnostics().error_count();
  if (body.size() == 0 || !body[0].is(Kind::Match)) {
    context.error(body.size() == 0 ? declaration.name() : body[0],
                  "a rule must start with 'match'");
  }
  RuleLowerer lowerer(context);
  Rule rule{.name = declaration.name().text,
            .documentation = declaration.documentation,
            .clauses = lowerer.block(body, true),
            .span = declaration.syntax.span};
  rule.slot_names.reserve(lowerer.scope().size());
  for (const Scope::Variable& variable : lowerer.scope().variables()) {
    rule.slot_names.emplace_back(variable.name);
  }
  if (errors == context.diagnostics().error_count()) check_for_misuse(context, rule);
  // A name often looks unused only because its use is misspelt.
  if (warn && errors == context.diagnostics().error_count()) {
    warn_of_unused(context, lowerer.scope());
  }
  return rule;
}

Clause lower_let(const Context& context, Scope& scope, const Syntax& let) {
  ExpressionLowerer expressions(context, scope);
  Clause clause{.kind = Clause::Kind::Let, .span = let.span};
  clause.operands.push_back(expressions.lower(let[1]));
  clause.target = expressions.bind(let[0]);
  return clause;
}

}  // namespace regraft::dsl
