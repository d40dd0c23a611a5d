// Checks a call against what is called, and puts its arguments in order.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "dsl/context.h"
#include "regraft/detail/binding.h"

namespace regraft::dsl {

/// The builtin that `name` means; a method's name is looked up with a dot before it. Null, after
/// an error, if there is none or it cannot stand where a `role` is wanted. A function may stand
/// for an action.
const detail::Builtin* find_builtin(const Context& context, const Syntax& name, detail::Role role,
                                    bool method = false);

/// Reports an argument of a kind that the parameter does not take.
void check_argument(const Context& context, std::string_view signature,
                    const detail::Parameter& parameter, Datum::Kind given, const Span& span);

/// Turns Keywords among `arguments` into positional arguments, and checks their number and the
/// kinds of those that are plain to see.
std::vector<Expr> bind_arguments(const Context& context, const Syntax& call,
                                 std::string_view signature,
                                 std::span<const detail::Parameter> parameters,
                                 std::vector<Expr> arguments, std::span<const Expr> defaults = {});

}  // namespace regraft::dsl
