// The part of ExpressionLowerer that lowers new graphs, dicts and cached calls.
#include <fmt/core.h>

#include <unordered_set>

#include "dsl/lower/expressions.h"
#include "regraft/plugin.h"

namespace regraft::dsl {

using Kind = Syntax::Kind;

Expr ExpressionLowerer::new_graph(const Syntax& term) {
  if (constant_) return refuse(term, "this is needed while rules load, when no graph can be built");
  Expr expr{.kind = Expr::Kind::Graph, .span = term.span};
  // The types cannot name the parameters, so all are lowered before any is bound.
  for (const Syntax& parameter : term[0].children) {
    Expr type = parameter[0].is(Kind::Splice)
                    ? compose(Expr::Kind::Splice, parameter[1], parameter.from(1))
                    : lower(parameter[1]);
    expr.operands.push_back({.kind = Expr::Kind::Parameter, .span = parameter.span});
    expr.operands.back().operands.push_back(std::move(type));
  }
  const std::size_t locals = scope_.open_locals();
  std::unordered_set<std::string_view> seen;
  for (std::size_t i = 0; const Syntax& parameter : term[0].children) {
    const Syntax& name = parameter[0].is(Kind::Splice) ? parameter[0][0] : parameter[0];
    if (name.text != "_" && !seen.insert(name.text).second) {
      context_.error(name, fmt::format("two parameters are called '{}'", name.text));
    }
    expr.operands[i++].target = bind(name, true);
  }
  for (const Syntax& let : term[1].children) {
    expr.operands.push_back(compose(Expr::Kind::Let, let, let.from(1)));
    expr.operands.back().target = bind(let[0], true);
  }
  expr.operands.push_back(lower(term[2]));
  scope_.close_locals(locals);
  return expr;
}

// A dict is `dict` of its pairs, whatever functions the file has.
Expr ExpressionLowerer::dict(const Syntax& term) {
  const auto builtin_of = [&](std::string_view name, const Syntax& place, Expr argument) {
    Expr call{.kind = Expr::Kind::Builtin,
              .builtin = context_.shipped_builtins().find(name),
              .span = place.span};
    call.operands.push_back(std::move(argument));
    return call.builtin != nullptr
               ? std::move(call)
               : refuse(place, fmt::format("this needs the function '{}'", name));
  };
  if (term.size() == 1 && term[0].is(Kind::Comprehension)) {
    return builtin_of("dict", term, lower(term[0]));
  }
  Expr pairs{.kind = Expr::Kind::List, .span = term.span};
  for (const Syntax& entry : term.children) {
    if (!entry.is(Kind::KeywordSplice)) {
      pairs.operands.push_back(lower(entry));
      continue;
    }
    pairs.operands.push_back({.kind = Expr::Kind::Splice, .span = entry.span});
    pairs.operands.back().operands.push_back(builtin_of(".items", entry, lower(entry[0])));
  }
  return builtin_of("dict", term, std::move(pairs));
}

Expr ExpressionLowerer::cached_call(const Syntax& term) {
  const bool calls_function = term.size() == 2 && term[1].is(Kind::Call) &&
                              term[1][0].is(Kind::Name) &&
                              context_.find(Space::Function, term[1][0]) != nullptr;
  if (!calls_function) return refuse(term, "'cached' takes a call of a 'fn', as in cached(f(x))");
  Expr expr = compose(Expr::Kind::Cached, term, term.from(1));
  return expr.operands[0].kind == Expr::Kind::Call ? std::move(expr) : stand_in(term);
}

}  // namespace regraft::dsl
