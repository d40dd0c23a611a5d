// The part of ExpressionLowerer that lowers calls of ops, functions, builtins and methods.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "dsl/check/builtin_calls.h"
#include "dsl/check/op_calls.h"
#include "dsl/lower/expressions.h"
#include "regraft/plugin.h"

namespace regraft::dsl {

using Kind = Syntax::Kind;

Expr ExpressionLowerer::call(const Syntax& term, detail::Role role) {
  const Syntax& callee = term[0];
  if (names_op(callee)) return op_call(term);
  if (callee.is(Kind::Attribute) && callee[1].is(Kind::Name)) {
    Expr receiver = lower(callee[0]);
    std::vector<Expr> operands = arguments(term);
    operands.insert(operands.begin(), std::move(receiver));
    return builtin_call(term, find_builtin(context_, callee[1], role, true), std::move(operands));
  }
  if (!callee.is(Kind::Name)) return refuse(callee, "only a function or an op can be called");
  if (const Definition* function = context_.find(Space::Function, callee)) {
    return function_call(term, *function);
  }
  if (callee.text == "cached" && context_.builtins().find(callee.text) == nullptr) {
    return cached_call(term);
  }
  if (context_.builtins().find(callee.text) == nullptr &&
      context_.find(Space::Pattern, callee) != nullptr) {
    return refuse(
        callee, fmt::format("'{}' is a pattern, which builds nothing; write a 'fn'", callee.text));
  }
  return builtin_call(term, find_builtin(context_, callee, role), arguments(term));
}

std::vector<Expr> ExpressionLowerer::arguments(const Syntax& call) {
  check_argument_order(context_, call);
  std::vector<Expr> operands;
  operands.reserve(call.size() - 1);
  for (const Syntax& argument : call.from(1)) {
    if (argument.is(Kind::Keyword)) {
      operands.push_back(labelled(Expr::Kind::Keyword, argument, argument[0], argument[1]));
    } else if (argument.is(Kind::KeywordSplice)) {
      operands.push_back(compose(Expr::Kind::KeywordSplice, argument, argument.children));
    } else {
      operands.push_back(element(argument));
    }
  }
  return operands;
}

Expr ExpressionLowerer::op_call(const Syntax& term) {
  if (constant_) return refuse(term, "this is needed while rules load, when no op can be built");
  Expr expr{.kind = Expr::Kind::Op,
            .name = Symbol(term[0].text),
            .operands = arguments(term),
            .span = term.span};
  std::size_t given = 0;
  bool spliced = false;
  for (const Syntax& argument : term.from(1)) {
    if (argument.is(Kind::Splice)) {
      spliced = true;
    } else if (!argument.is(Kind::Keyword) && !argument.is(Kind::KeywordSplice) &&
               !argument.is_name("None")) {
      ++given;
    }
  }
  check_op_call(context_, term, given, spliced ? SIZE_MAX : given);
  return expr;
}

Expr ExpressionLowerer::function_call(const Syntax& term, const Definition& definition) {
  if (constant_ && !context_.workspace().has_functions) {
    return refuse(term, "a default cannot call a 'fn'");
  }
  // After an error, a function's body may not be fit to run.
  if (constant_ && context_.diagnostics().error_count() != 0) return stand_in(term);
  std::vector<detail::Parameter> parameters;
  std::vector<std::string_view> names;
  std::vector<Expr> defaults;
  for (const Syntax& parameter : definition.syntax()[1].children) {
    const bool has_default = parameter.is(Kind::Keyword);
    names.emplace_back(parameter_name(parameter).text);
    parameters.push_back({.name = parameter_name(parameter).text, .optional = has_default});
    defaults.push_back(has_default ? parameter_default(context_.at(definition), parameter)
                                   : Expr());
  }
  const std::string signature = fmt::format("{}({})", definition.name(), fmt::join(names, ", "));
  return {
      .kind = Expr::Kind::Call,
      .operands = bind_arguments(context_, term, signature, parameters, arguments(term), defaults),
      .function = definition.function,
      .span = term.span};
}

Expr ExpressionLowerer::builtin_call(const Syntax& term, const detail::Builtin* builtin,
                                     std::vector<Expr> operands) {
  if (builtin == nullptr) return stand_in(term);
  return {.kind = Expr::Kind::Builtin,
          .operands = bind_arguments(context_, term, builtin->signature, builtin->parameters,
                                     std::move(operands)),
          .builtin = builtin,
          .span = term.span};
}

}  // namespace regraft::dsl
