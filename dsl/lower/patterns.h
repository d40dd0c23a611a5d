// Lowers terms that stand as patterns, and expands named patterns.
#pragma once

#include "dsl/context.h"
#include "dsl/lower/scope.h"

namespace regraft::dsl {

/// The pattern of a `match` clause. Its names are bound in `scope`.
Pattern lower_pattern(const Context& context, Scope& scope, const Syntax& term);

/// Checks each named pattern of the module, whether or not it is used.
void check_named_patterns(const Context& context);

}  // namespace regraft::dsl
