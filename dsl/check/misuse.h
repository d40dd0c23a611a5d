// Finds expressions that can never work, whatever the graph.
#pragma once

#include "dsl/context.h"

namespace regraft::dsl {

/// Reports operands and arguments of the wrong kind, and attributes that a node's op does not have.
/// Only a strict load does. What is checked must have been lowered without an error.
void check_for_misuse(const Context& context, const Rule& rule);
void check_for_misuse(const Context& context, const Function& function);

}  // namespace regraft::dsl
