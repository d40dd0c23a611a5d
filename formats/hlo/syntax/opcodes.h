#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "regraft/symbol.h"

namespace regraft::hlo {

/// The op as XLA's C++ spells it: `AllToAll` for "all-to-all", `Exp` for "exponential".
Symbol op_of(std::string_view opcode);
/// The inverse of `op_of`. Throws `Error` if the op cannot be an opcode.
std::string opcode_of(Symbol op);

enum class Half : std::uint8_t { None, Start, Update, Done };
struct Asynchronous {
  Symbol whole;
  Half half = Half::None;
};
/// `AllReduce` and `Start` for `AllReduceStart`. An op with no such ending is its own whole.
Asynchronous split_asynchronous(Symbol op);

}  // namespace regraft::hlo
