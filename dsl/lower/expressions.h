// Lowers terms that stand as expressions.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dsl/context.h"
#include "dsl/lower/scope.h"
#include "regraft/detail/binding.h"

namespace regraft::dsl {

/// After an error it gives a stand-in and goes on, so that later errors are found too.
class ExpressionLowerer {
 public:
  ExpressionLowerer(const Context& context, Scope& scope) : context_(context), scope_(scope) {}

  Expr lower(const Syntax& term);
  /// As `lower`, but the term may be a call of an action.
  Expr lower_action(const Syntax& term);
  /// Binds the names of a `let` or a `for`.
  Target bind(const Syntax& target) { return bind(target, false); }

  /// The value of a term that needs no variable and no graph. Nothing after an error.
  static std::optional<Datum> constant(const Context& context, const Syntax& term);
  /// The default of a function's parameter, as a literal.
  static Expr parameter_default(const Context& context, const Syntax& parameter);
  /// The arguments of a builtin, which must all be such constants.
  static List constant_arguments(const Context& context, const Syntax& call,
                                 const detail::Builtin& builtin);

 private:
  Target bind(const Syntax& target, bool local);
  Expr refuse(const Syntax& term, std::string_view message);
  Expr compose(Expr::Kind kind, const Syntax& term, std::span<const Syntax> operands);
  Expr element(const Syntax& term);
  Expr labelled(Expr::Kind kind, const Syntax& term, const Syntax& label, const Syntax& operand);

  Expr name(const Syntax& term);
  Expr number(const Syntax& term, const std::string& text);
  Expr list(const Syntax& term);
  Expr comprehension(const Syntax& term);
  Expr unary(const Syntax& term);
  Expr operation(Expr::Kind kind, const Syntax& term);
  Expr formatted(const Syntax& term);
  Expr subscript(const Syntax& term);
  Expr tensor_type(const Syntax& term, Expr dtype);

  // In graphs.cpp.
  Expr new_graph(const Syntax& term);
  Expr dict(const Syntax& term);
  Expr cached_call(const Syntax& term);

  // In calls.cpp.
  Expr call(const Syntax& term, detail::Role role);
  std::vector<Expr> arguments(const Syntax& call);
  Expr op_call(const Syntax& term);
  Expr function_call(const Syntax& term, const Definition& definition);
  Expr builtin_call(const Syntax& term, const detail::Builtin* builtin, std::vector<Expr> operands);

  Context context_;
  Scope& scope_;
  /// Whether the expression is evaluated on loading.
  bool constant_ = false;
};

/// What a faulty term is lowered to. No later check objects to it.
Expr stand_in(const Syntax& term);

/// Reports, and gives false for, a name that no variable may have.
bool check_variable_name(const Context& context, const Syntax& name);

/// The Name of a parameter, which is a Keyword if it has a default.
const Syntax& parameter_name(const Syntax& parameter);

/// Reports those of a function's or a pattern's parameters that are misnamed or repeated.
void check_parameters(const Context& context, const Syntax& parameters);

/// Gives each function of the module its place, so that calls can refer to it.
void declare_functions(Module& module, std::deque<Function>& functions);
void lower_functions(const Context& context);

}  // namespace regraft::dsl
