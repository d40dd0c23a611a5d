// Words and numbers that stand for values.
#pragma once

#include <optional>
#include <string_view>

#include "dsl/context.h"

namespace regraft::dsl {

/// An int or a float as Python writes it, perhaps with a sign. Nothing if the text is neither, or
/// is out of range.
std::optional<Datum> parse_number(std::string_view text);

/// `True`, `False` or `None`.
std::optional<Datum> reserved_value(std::string_view word);

/// What a name means if it is no variable: a reserved value, a param or an element type.
std::optional<Datum> named_value(const Context& context, const Syntax& name);

/// An operator set's number, as in `since 13`. Reports any other number.
int lower_version(const Context& context, const Syntax& number);

}  // namespace regraft::dsl
