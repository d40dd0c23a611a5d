// Checks a use of an op, in a pattern or an expression, against the op table. The operator set is
// not known until a graph is, so what fits any version of the op passes.
#pragma once

#include <cstddef>
#include <span>

#include "dsl/context.h"

namespace regraft::dsl {

/// Checks the op's name, its attributes' names and the number of its operands, of which the call
/// has from `least` to `most`.
void check_op_call(const Context& context, const Syntax& call, std::size_t least, std::size_t most);

/// Checks an attribute that is read or set on a node that has one of these ops.
void check_attribute_of(const Context& context, std::span<const Symbol> ops, Symbol attribute,
                        const Span& span);

/// What `@word` stands for. Reports an unknown word.
Property lower_property(const Context& context, const Syntax& word);

/// Reports a keyword that is given twice, and a positional argument after a keyword.
void check_argument_order(const Context& context, const Syntax& call);

}  // namespace regraft::dsl
