// Evaluates the arithmetic that exporters do on shapes, over dim symbols.
#pragma once

#include <optional>

#include "ops/onnx/inference/site.h"

namespace regraft::onnx {

/// Longer tensors are data, not shapes.
inline constexpr std::size_t kMaxElements = 1024;

/// The elements of an integer or boolean scalar or vector, some or all of which may be unknown.
/// Absent if even their number is unknown. The work is bounded, whatever the graph.
std::optional<Extents> evaluate_elements(const Typing& typing, ValueId value);

/// Absent unless every element is a number.
std::optional<Ints> to_numbers(const std::optional<Extents>& elements);

/// The dims that a Shape node gives, as its `start` and `end` select them.
Extents selected_dims(const TypedNode& node);

/// The positions that Slice takes along one axis.
struct SliceRange {
  Extent first;
  Extent count;
};
SliceRange slice_range(Extent size, Extent start, Extent end, Extent step);

}  // namespace regraft::onnx
