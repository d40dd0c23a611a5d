// The values of attributes, between their text and what rules see.
#pragma once

#include <string>
#include <string_view>

#include "regraft/datum.h"

namespace regraft::hlo {

/// How the values of an attribute are written. A key has one syntax, whatever the opcode.
enum class Syntax : std::uint8_t {
  /// A number, a bool, an enumerator, a string or braced lists of integers; failing those, text.
  Plain,
  Quoted,
  /// Text that we do not look into, although it may look like a list.
  Raw,
  /// A blob in braces, or a string.
  Config,
  Float,
  Enumerators,
  Slice,
  ReplicaGroups,
  Computation,
  Computations,
};

Syntax syntax_of(std::string_view key);

/// `text` is well bracketed, and names no computation.
Datum decode_value(Syntax syntax, std::string_view text);

/// Throws `Error` if the value has no such spelling. It is not for computations.
void print_value(std::string& out, std::string_view key, const Datum& value);

}  // namespace regraft::hlo
