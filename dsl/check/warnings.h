// Finds rules that are valid, but probably not what their author meant.
#pragma once

#include <span>

#include "dsl/context.h"

namespace regraft::dsl {

/// Warns of each of `rules` that never gets its turn, because an earlier rule of the same pass
/// rewrites whatever it matches.
void warn_of_shadowed_rules(const Context& context, const Program& program,
                            std::span<const Rule* const> rules);

/// Warns if the rule drops a matched node without looking at an attribute of it.
void warn_of_dropped_attributes(const Context& context, const Rule& rule);

}  // namespace regraft::dsl
