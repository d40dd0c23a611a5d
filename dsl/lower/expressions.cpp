#include "dsl/lower/expressions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_set>
#include <utility>

#include "dsl/check/builtin_calls.h"
#include "dsl/check/misuse.h"
#include "dsl/check/op_calls.h"
#include "dsl/lower/literals.h"
#include "engine/eval/evaluator.h"
#include "regraft/plugin.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

/// In the order of `Operator`.
constexpr auto kOperators =
    std::to_array<std::string_view>({"+", "-", "*", "/", "//", "%", "**", "==", "!=", "<",
                                     "<=", ">", ">=", "in", "not in", "is", "is not"});
static_assert(kOperators.size() == static_cast<std::size_t>(Operator::IsNot) + 1);

Expr literal(const Syntax& term, Datum value) {
  return {.value = std::move(value), .span = term.span};
}

bool is_literal(const Expr& expr) { return expr.kind == Expr::Kind::Literal; }

std::optional<Datum> evaluate(const Context& context, const Expr& expr, const Scope& scope) {
  if (is_literal(expr)) return expr.value;
  try {
    return evaluate_constant(expr, scope.size());
  } catch (const SourceError& error) {
    context.diagnostics().error(expr.span, error);
    return std::nullopt;
  }
}

}  // namespace

Expr stand_in(const Syntax& term) { return literal(term, Datum::unknown()); }

Expr ExpressionLowerer::lower(const Syntax& term) {
  switch (term.kind) {
    case Kind::Absent: return literal(term, {});
    case Kind::Name: return name(term);
    case Kind::Number: return number(term, term.text);
    case Kind::String: return literal(term, term.text);
    case Kind::Format: return compose(Expr::Kind::Format, term, term.children);
    case Kind::List: return list(term);
    case Kind::Comprehension: return comprehension(term);
    case Kind::Dict: return dict(term);
    case Kind::Graph: return new_graph(term);
    case Kind::Unary: return unary(term);
    case Kind::Binary:
      return term[1].text == "!" || term[1].text == ":" ? formatted(term)
                                                        : operation(Expr::Kind::Binary, term);
    case Kind::Compare: return operation(Expr::Kind::Compare, term);
    case Kind::And: return compose(Expr::Kind::And, term, term.children);
    case Kind::Or: return compose(Expr::Kind::Or, term, term.children);
    case Kind::Conditional: {
      Expr choice = compose(Expr::Kind::Conditional, term, term.children);
      std::swap(choice.operands[0], choice.operands[1]);
      return choice;
    }
    case Kind::Call: return call(term, detail::Role::Function);
    case Kind::Subscript: return subscript(term);
    case Kind::Attribute: return labelled(Expr::Kind::Attribute, term, term[1], term[0]);
    case Kind::QualifiedName: return refuse(term, "an op needs its operands in parentheses");
    case Kind::Alternatives: return refuse(term, "'|' is for patterns; in an expression, use 'or'");
    case Kind::As: return refuse(term, "'as' is for patterns; name a value with 'let'");
    case Kind::Optional: return refuse(term, "'?' is for patterns; None is left out without it");
    case Kind::Splice: return refuse(term, "'*' can only stand in a list or a call");

    default: return refuse(term, "expected an expression");
  }
}

Expr ExpressionLowerer::lower_action(const Syntax& term) {
  return term.is(Kind::Call) ? call(term, detail::Role::Action) : lower(term);
}

Expr ExpressionLowerer::refuse(const Syntax& term, std::string_view message) {
  context_.error(term, message);
  return stand_in(term);
}

Expr ExpressionLowerer::compose(Expr::Kind kind, const Syntax& term,
                                std::span<const Syntax> operands) {
  Expr expr{.kind = kind, .span = term.span};
  expr.operands.reserve(operands.size());
  for (const Syntax& operand : operands) expr.operands.push_back(lower(operand));
  return expr;
}

Expr ExpressionLowerer::element(const Syntax& term) {
  return term.is(Kind::Splice) ? compose(Expr::Kind::Splice, term, term.children) : lower(term);
}

Expr ExpressionLowerer::labelled(Expr::Kind kind, const Syntax& term, const Syntax& label,
                                 const Syntax& operand) {
  Expr expr = compose(kind, term, {&operand, 1});
  if (label.is(Kind::Property)) {
    expr.property = lower_property(context_, label);
  } else {
    expr.name = Symbol(label.text);
  }
  return expr;
}

Expr ExpressionLowerer::name(const Syntax& term) {
  if (const auto slot = scope_.use(term.text)) {
    return {.kind = Expr::Kind::Variable, .slot = *slot, .span = term.span};
  }
  if (auto value = named_value(context_, term)) {
    Expr expr = literal(term, std::move(*value));
    // The checks of kinds must know a param, which may be set to something else.
    if (context_.find(Space::Param, term) != nullptr) expr.name = Symbol(term.text);
    return expr;
  }
  if (term.text == "_") return refuse(term, "'_' has no value; give it a name in the pattern");
  if (is_op_name(term.text)) {
    return refuse(term, fmt::format("'{0}' is taken for an op, since it starts with a capital; "
                                    "write {0}(...) to build it or \"{0}\" for its name",
                                    term.text));
  }
  context_.unknown(term, constant_ ? "param" : "name", [&] {
    std::vector<std::string_view> names = scope_.names();
    std::ranges::copy(context_.module().names(Space::Param), std::back_inserter(names));
    // Names of a letter or two are near to too many of these.
    if (term.text.size() > 2) {
      names.insert(names.end(),
                   {"True", "False", "None", "bool", "f16", "f32", "f64", "i32", "i64"});
    }
    return names;
  });
  return stand_in(term);
}

Expr ExpressionLowerer::number(const Syntax& term, const std::string& text) {
  if (auto value = parse_number(text)) return literal(term, std::move(*value));
  return refuse(term, fmt::format("'{}' is not a number, or does not fit in 64 bits", text));
}

Expr ExpressionLowerer::list(const Syntax& term) {
  Expr expr{.kind = Expr::Kind::List, .span = term.span};
  expr.operands.reserve(term.size());
  for (const Syntax& child : term.children) expr.operands.push_back(element(child));
  if (!std::ranges::all_of(expr.operands, is_literal)) return expr;
  List values;
  values.reserve(term.size());
  for (Expr& operand : expr.operands) values.push_back(std::move(operand.value));
  return literal(term, std::move(values));
}

Expr ExpressionLowerer::comprehension(const Syntax& term) {
  const std::size_t locals = scope_.open_locals();
  Expr expr{.kind = Expr::Kind::Comprehension, .operands = std::vector<Expr>(1), .span = term.span};
  for (const Syntax& part : term.from(1)) {
    if (part.is(Kind::Filter)) {
      expr.operands.push_back(compose(Expr::Kind::Filter, part, part.children));
    } else {
      expr.operands.push_back(compose(Expr::Kind::Generator, part, part.from(1)));
      expr.operands.back().target = bind(part[0], true);
    }
  }
  expr.operands[0] = lower(term[0]);
  scope_.close_locals(locals);
  return expr;
}

Expr ExpressionLowerer::unary(const Syntax& term) {
  const std::string& prefix = term[0].text;
  if (prefix == "not") return compose(Expr::Kind::Not, term, term.from(1));
  if (term[1].is(Kind::Number)) return number(term, prefix + term[1].text);
  return prefix == "+" ? lower(term[1]) : compose(Expr::Kind::Negate, term, term.from(1));
}

Expr ExpressionLowerer::operation(Expr::Kind kind, const Syntax& term) {
  Expr expr{.kind = kind, .span = term.span};
  for (const Syntax& child : term.children) {
    if (child.is(Kind::Operator)) {
      const auto index = std::ranges::find(kOperators, child.text) - kOperators.begin();
      expr.operators.push_back(static_cast<Operator>(index));
    } else {
      expr.operands.push_back(lower(child));
    }
  }
  return expr;
}

// `{x!r}`, `{x!s}` and `{x:spec}` in an f-string, which no function of the file can hide.
Expr ExpressionLowerer::formatted(const Syntax& term) {
  const bool has_spec = term[1].text == ":";
  const std::string_view function = has_spec ? "format" : term[2].text == "r" ? "repr" : "str";
  Expr expr = compose(Expr::Kind::Builtin, term, term.from(0).first(1));
  if (has_spec) expr.operands.push_back(lower(term[2]));
  expr.builtin = context_.shipped_builtins().find(function);
  if (expr.builtin != nullptr) return expr;
  return refuse(term, fmt::format("this needs the function '{}'", function));
}

Expr ExpressionLowerer::subscript(const Syntax& term) {
  Expr sequence = lower(term[0]);
  const bool of_dtype = is_literal(sequence) && sequence.value.is(Datum::Kind::DType);
  if (of_dtype || term.size() != 2 || term[1].is(Kind::Splice)) {
    return tensor_type(term, std::move(sequence));
  }
  const bool slice = term[1].is(Kind::Slice);
  Expr expr = slice ? compose(Expr::Kind::Slice, term, term[1].children)
                    : compose(Expr::Kind::Index, term, term.from(1));
  if (slice) expr.operands.resize(3, literal(term, {}));
  expr.operands.insert(expr.operands.begin(), std::move(sequence));
  return expr;
}

Expr ExpressionLowerer::tensor_type(const Syntax& term, Expr dtype) {
  if (term.size() == 2 && term[1].is(Kind::Ellipsis)) {
    return literal(term, Type::unranked(dtype.value.as_dtype()));
  }
  Expr expr{.kind = Expr::Kind::TensorType, .span = term.span};
  expr.operands.push_back(std::move(dtype));
  for (const Syntax& dim : term.from(1)) expr.operands.push_back(element(dim));
  return expr;
}

Target ExpressionLowerer::bind(const Syntax& target, bool local) {
  Target bound{.span = target.span};
  if (target.is(Kind::List)) {
    for (const Syntax& part : target.children) {
      if (part.is(Kind::Splice)) {
        if (bound.starred) context_.error(part, "only one name can have a '*'");
        bound.starred = bound.parts.size();
      }
      bound.parts.push_back(bind(part.is(Kind::Splice) ? part[0] : part, local));
    }
    if (bound.parts.empty()) context_.error(target, "expected a name");
  } else if (target.is(Kind::Splice)) {
    context_.error(target, "a name with '*' must be one of several, as in 'first, *rest'");
    return bind(target[0], local);
  } else if (target.text == "_") {
    bound.slot = scope_.add_hidden();
  } else {
    check_variable_name(context_, target);
    bound.slot = local ? scope_.bind_local(target.text) : scope_.bind(target.text, target.span);
  }
  return bound;
}

std::optional<Datum> ExpressionLowerer::constant(const Context& context, const Syntax& term) {
  const std::size_t errors = context.diagnostics().error_count();
  Scope scope;
  ExpressionLowerer lowerer(context, scope);
  lowerer.constant_ = true;
  const Expr expr = lowerer.lower(term);
  if (context.diagnostics().error_count() != errors) return std::nullopt;
  return evaluate(context, expr, scope);
}

Expr ExpressionLowerer::parameter_default(const Context& context, const Syntax& parameter) {
  // Calling a `fn` here could lead back to this very default.
  const bool has_functions = std::exchange(context.workspace().has_functions, false);
  std::optional<Datum> value = constant(context, parameter[1]);
  context.workspace().has_functions = has_functions;
  return value ? literal(parameter[1], std::move(*value)) : stand_in(parameter[1]);
}

List ExpressionLowerer::constant_arguments(const Context& context, const Syntax& call,
                                           const detail::Builtin& builtin) {
  const std::size_t errors = context.diagnostics().error_count();
  Scope scope;
  ExpressionLowerer lowerer(context, scope);
  lowerer.constant_ = true;
  const Expr all{.kind = Expr::Kind::List,
                 .operands = bind_arguments(
                     context, call, builtin.signature, builtin.parameters,
                     call.is(Kind::Call) ? lowerer.arguments(call) : std::vector<Expr>()),
                 .span = call.span};
  if (context.diagnostics().error_count() != errors) return {};
  const auto values = evaluate(context, all, scope);
  return values && values->is(Datum::Kind::List) ? values->as_list() : List();
}

bool check_variable_name(const Context& context, const Syntax& name) {
  if (reserved_value(name.text)) {
    context.error(name, fmt::format("'{}' cannot name a variable", name.text));
  } else if (is_op_name(name.text)) {
    context.error(
        name, fmt::format("'{}' cannot name a variable: only ops start with a capital", name.text));
  }
  return !is_op_name(name.text);
}

const Syntax& parameter_name(const Syntax& parameter) {
  return parameter.is(Kind::Keyword) ? parameter[0] : parameter;
}

void check_parameters(const Context& context, const Syntax& parameters) {
  std::unordered_set<std::string_view> seen;
  bool after_default = false;
  for (const Syntax& declared : parameters.children) {
    const Syntax& parameter = parameter_name(declared);
    check_variable_name(context, parameter);
    if (std::exchange(after_default, declared.is(Kind::Keyword)) && !after_default) {
      context.error(parameter, fmt::format("'{}' needs a default, since the one before it has one",
                                           parameter.text));
    }
    if (parameter.text != "_" && !seen.insert(parameter.text).second) {
      context.error(parameter, fmt::format("two parameters are called '{}'", parameter.text));
    }
  }
}

void declare_functions(Module& module, std::deque<Function>& functions) {
  for (Definition& definition : module.definitions()) {
    const Syntax& syntax = definition.syntax();
    if (!syntax.is(Kind::Function)) continue;
    definition.function = &functions.emplace_back(Function{
        .name = definition.name(), .parameter_count = syntax[1].size(), .span = syntax.span});
  }
}

void lower_functions(const Context& context) {
  for (const Definition& definition : context.module().definitions()) {
    if (definition.function == nullptr) continue;
    const Syntax& syntax = definition.syntax();
    check_parameters(context, syntax[1]);
    Scope scope;
    for (const Syntax& parameter : syntax[1].children) {
      scope.bind_local(parameter_name(parameter).text);
      if (parameter.is(Kind::Keyword)) ExpressionLowerer::parameter_default(context, parameter);
    }
    const std::size_t errors = context.diagnostics().error_count();
    definition.function->body = ExpressionLowerer(context, scope).lower(syntax[2]);
    definition.function->slot_count = scope.size();
    if (errors == context.diagnostics().error_count()) {
      check_for_misuse(context, *definition.function);
    }
  }
}

}  // namespace regraft::dsl
