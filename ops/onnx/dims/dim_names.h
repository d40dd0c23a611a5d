// The kinds of names that dynamic dims bear.
#pragma once

#include "regraft/type.h"

namespace regraft::onnx {

/// Starts the name of every dim that inference derives, as in "=2*batch".
inline constexpr char kFormulaMark = '=';

/// Whether a file's name says only "any size", so that two dims of that name need not be equal.
bool is_placeholder(Symbol name);
/// Whether a tool numbered the name to be unique, as in "unk__7". Merged models repeat such names.
bool is_generated(Symbol name);

/// Whether a derived dim depends on one that is known only by its place, as in "=v7[1]".
bool is_named_after_value(Dim dim);

}  // namespace regraft::onnx
