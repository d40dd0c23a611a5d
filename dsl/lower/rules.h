// Lowers rules and their clauses.
#pragma once

#include "dsl/context.h"
#include "dsl/lower/scope.h"

namespace regraft::dsl {

/// With `warn`, it also reports names that are bound and never used.
Rule lower_rule(const Context& context, const Declaration& declaration, bool warn);

Clause lower_let(const Context& context, Scope& scope, const Syntax& let);

}  // namespace regraft::dsl
