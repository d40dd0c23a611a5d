#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "regraft/graph.h"

namespace regraft::builtin::onnx {

inline constexpr double kLargestHalf = 65504;
/// A constant beyond this leaves too little room in f16 to add much to it.
inline constexpr double kLargestSafe = 16384;

/// What an operand that was f32 is to be.
enum class Demand : std::uint8_t {
  Single,
  /// f32, and worked out in f32, since a rounding error would grow: an angle, or a size.
  Exact,
  Half,
  /// f16, with what is beyond `kLargestSafe` brought down to it.
  Mask,
  /// Either type will do.
  Any,
};

/// Which f32 values and operands of the main graph and its subgraphs become f16.
struct PrecisionPlan {
  /// Goes by the facts in rules/onnx/ops/precision.graft. `kept` names ops and nodes that stay.
  PrecisionPlan(const Graph& graph, std::span<const std::string> kept);

  Demand demand(UseId use) const {
    return use.index() < demands.size() ? demands[use.index()] : Demand::Single;
  }

  /// The values that were f32, operands first.
  std::vector<ValueId> values;
  /// By value: whether its own node will give it in f16.
  std::vector<bool> is_half;
  /// By use.
  std::vector<Demand> demands;
};

/// Whether the value's node can be built anew to give it in f16, so that no Cast need follow.
bool can_be_remade(const Graph& graph, ValueId value);

}  // namespace regraft::builtin::onnx
