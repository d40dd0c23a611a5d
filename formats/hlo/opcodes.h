#pragma once

#include <string>
#include <string_view>

#include "regraft/symbol.h"

namespace regraft::hlo {

/// The op as XLA's C++ spells it: `AllToAll` for "all-to-all", `Exp` for "exponential".
Symbol op_of(std::string_view opcode);
/// The inverse of `op_of`. Throws `Error` if the op cannot be an opcode.
std::string opcode_of(Symbol op);

}  // namespace regraft::hlo
