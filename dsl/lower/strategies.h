// Lowers passes, expanding those that they name.
#pragma once

#include "dsl/context.h"

namespace regraft::dsl {

Strategy lower_strategy(const Context& context, const Syntax& term);

/// A rule, a `pass`, or the name that `import ... as` gives.
Strategy lower_step(const Context& context, const Definition& definition);

/// The module's `pass main`, or else the fixpoint of its own rules.
Strategy lower_main(const Context& context);

template <class Visit>
void for_each_rule(const Strategy& strategy, const Visit& visit) {
  if (strategy.rule != nullptr) visit(*strategy.rule);
  for (const Strategy& step : strategy.steps) for_each_rule(step, visit);
}

}  // namespace regraft::dsl
