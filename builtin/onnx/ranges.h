// How ops bear on whether a value fits in f16.
#pragma once

#include <cstdint>
#include <span>

#include "regraft/graph.h"

namespace regraft::builtin::onnx {

/// What a value may hold. Each is less fit for f16 than the one before.
enum class Range : std::uint8_t {
  /// Follows from integers and small constants alone, as sizes and positions do.
  Index,
  /// Follows from the model's inputs or weights.
  Data,
  /// The reciprocal of something wide, by which data is about to be normalised.
  Inverse,
  /// May leave the range of f16, as a sum of squares does.
  Wide,
  /// Follows from a constant that does, such as a mask's.
  Huge,
};

/// The values of the fact `precision`.
enum class Role : std::uint8_t {
  // clang-format off
  Plain, Moves, Multiplies, Divides, Contracts, Widens, Exponentiates, Inverts, Bounds, Single,
  Indifferent,
  // clang-format on
};

Role role_of(const Graph& graph, NodeId node);
/// `operands` are the ranges of a node's f32 operands, in order.
Range result_range(Role role, std::span<const Range> operands);

}  // namespace regraft::builtin::onnx
