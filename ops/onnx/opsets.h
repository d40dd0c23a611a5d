// Facts about ONNX's operator sets that the op tables do not hold.
#pragma once

#include <cstddef>
#include <string_view>

#include "regraft/symbol.h"

namespace regraft::onnx {

/// The newest version of the default domain in rules/onnx/ops.
inline constexpr int kNewestOpset = 29;

/// Holds the ops of a later opset while a model is on its way there. No file has it.
inline constexpr std::string_view kNextDomain = "next";

inline const Symbol kConstantOp("Constant");
inline const Symbol kIdentityOp("Identity");
inline const Symbol kIfOp("If");
inline const Symbol kLoopOp("Loop");
/// The operands of a Loop before those that it carries: the trip count and the condition.
inline constexpr std::size_t kLoopControls = 2;

/// Whether rules/onnx/ops has a table for the domain that ends before this version.
bool is_beyond_table(std::string_view domain, int version);

}  // namespace regraft::onnx
