// The values of attributes, between their text and what rules see.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

/// An attribute that any instruction may have.
struct CommonAttribute {
  std::string_view name;
  /// Whether it says only where the instruction came from.
  bool is_bookkeeping = false;
  /// Whether every new instruction takes the root's.
  bool is_handed_down = false;
};

inline constexpr std::array kCommonAttributes = std::to_array<CommonAttribute>({
    {.name = "metadata", .is_bookkeeping = true, .is_handed_down = true},
    {.name = "sharding"},
    {.name = "frontend_attributes", .is_handed_down = true},
    {.name = "backend_config"},
    {.name = "statistics", .is_bookkeeping = true, .is_handed_down = true},
    {.name = "origin", .is_bookkeeping = true},
});

/// Null for any other attribute.
const CommonAttribute* find_common(std::string_view key);

/// `{0}: (1, {})` in `output_to_operand_aliasing`: a part of the result shares a buffer with a part
/// of an operand. The parts are indices in braces.
struct Alias {
  std::string_view output_part;
  std::int64_t operand = 0;
  std::string_view operand_part;
};

std::vector<Alias> read_aliases(std::string_view text);

/// `text` is well bracketed, and names no computation.
Datum decode_value(Syntax syntax, std::string_view text);

/// Throws `Error` if the value has no such spelling. It is not for computations.
void print_value(std::string& out, std::string_view key, const Datum& value);

}  // namespace regraft::hlo
