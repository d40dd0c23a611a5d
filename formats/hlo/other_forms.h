#pragma once

#include "formats/io/input.h"

namespace regraft::hlo {

/// Throws `Error`, naming the form and the way to HLO text, if the input is an XLA program in a
/// form that we do not read: StableHLO as text or bytecode, or a binary or text proto.
void refuse_other_forms(const Input& input);

}  // namespace regraft::hlo
