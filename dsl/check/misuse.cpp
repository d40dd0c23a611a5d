#include "dsl/check/misuse.h"

#include <fmt/core.h>

#include <algorithm>

#include "dsl/check/builtin_calls.h"
#include "dsl/check/evident_kinds.h"
#include "dsl/check/op_calls.h"
#include "engine/data/arithmetic.h"

namespace regraft::dsl {
namespace {

using Kind = Datum::Kind;

bool is_number(Kind kind) {
  return kind == Kind::Bool || kind == Kind::Int || kind == Kind::Float || kind == Kind::Dim;
}

class MisuseFinder {
 public:
  MisuseFinder(const Context& context, EvidentKinds kinds)
      : context_(context), kinds_(std::move(kinds)) {}

  void check(const Clause& clause) const {
    for (const Expr& operand : clause.operands) check(operand);
    if (clause.kind == Clause::Kind::For) check_sequence(clause.operands[0]);
    if (clause.kind == Clause::Kind::Set && clause.property == Property::None) {
      check_attribute(clause.operands[0], clause.name, clause.span);
    }
    for (const Clause& inner : clause.body) check(inner);
    for (const Clause& inner : clause.otherwise) check(inner);
  }

  void check(const Expr& expr) const {
    for (const Expr& operand : expr.operands) check(operand);
    switch (expr.kind) {
      case Expr::Kind::Binary:
      case Expr::Kind::Compare:
        for (std::size_t i = 0; i < expr.operators.size(); ++i) check_operator(expr, i);
        break;
      case Expr::Kind::Negate:
        if (const auto kind = kind_of(expr.operands[0]); kind && !is_number(*kind)) {
          error(expr.span, fmt::format("cannot negate {}", describe(*kind)));
        }
        break;
      case Expr::Kind::Index:
      case Expr::Kind::Slice:
      case Expr::Kind::Splice:
      case Expr::Kind::Generator: check_sequence(expr.operands[0]); break;
      case Expr::Kind::Attribute:
        if (expr.property == Property::None)
          check_attribute(expr.operands[0], expr.name, expr.span);
        break;
      case Expr::Kind::Builtin: check_arguments(expr); break;
      default: break;
    }
  }

 private:
  std::optional<Kind> kind_of(const Expr& expr) const { return kinds_.of(expr).kind; }
  void error(const Span& span, std::string_view message) const {
    context_.diagnostics().error(span, message);
  }

  void check_operator(const Expr& expr, std::size_t position) const {
    const Operator op = expr.operators[position];
    const std::optional<Kind> a = kind_of(expr.operands[position]);
    const std::optional<Kind> b = a ? kind_of(expr.operands[position + 1]) : std::nullopt;
    if (!a || !b) return;
    if (!EvidentKinds::attempt(op, *a, *b)) {
      const bool orders = op >= Operator::Less && op <= Operator::GreaterEqual;
      const std::string verb = orders ? "order" : fmt::format("apply '{}' to", spelling(op));
      return error(expr.span, fmt::format("cannot {} {} and {}", verb, describe(*a), describe(*b)));
    }
    // Anything may be absent, and a dim may have a name.
    const auto is_open = [](Kind kind) { return kind == Kind::None || kind == Kind::Dim; };
    if ((op == Operator::Equal || op == Operator::NotEqual) && *a != *b && !is_open(*a) &&
        !is_open(*b) && !(is_number(*a) && is_number(*b))) {
      context_.diagnostics().warning(expr.span,
                                     fmt::format("{} never equals {}", describe(*a), describe(*b)));
    }
  }

  void check_sequence(const Expr& expr) const {
    if (const auto kind = kind_of(expr); kind && is_number(*kind)) {
      error(expr.span, fmt::format("expected a list, found {}", describe(*kind)));
    }
  }

  void check_attribute(const Expr& subject, Symbol name, const Span& span) const {
    const Evident evident = kinds_.of(subject);
    if (evident.kind) {
      error(span, fmt::format("{} has no attribute '{}'", describe(*evident.kind), name.str()));
    } else {
      check_attribute_of(context_, evident.ops, name, span);
    }
  }

  void check_arguments(const Expr& call) const {
    const auto& parameters = call.builtin->parameters;
    for (std::size_t i = 0; i < std::min(parameters.size(), call.operands.size()); ++i) {
      const Expr& argument = call.operands[i];
      if (argument.kind == Expr::Kind::Splice) return;
      const std::optional<Kind> kind = kind_of(argument);
      if (kind && kind != Kind::None) {
        check_argument(context_, call.builtin->signature, parameters[i],
                       kind == Kind::Dim ? Kind::Int : *kind, argument.span);
      }
    }
  }

  const Context& context_;
  EvidentKinds kinds_;
};

}  // namespace

void check_for_misuse(const Context& context, const Rule& rule) {
  if (!context.workspace().strict) return;
  const MisuseFinder finder(context, EvidentKinds(rule));
  for (const Clause& clause : rule.clauses) finder.check(clause);
}

void check_for_misuse(const Context& context, const Function& function) {
  if (context.workspace().strict) MisuseFinder(context, {}).check(function.body);
}

}  // namespace regraft::dsl
