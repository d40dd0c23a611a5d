// Types that say less, or more. Each function also reaches the tensors in a container.
#pragma once

#include <functional>
#include <unordered_set>

#include "regraft/type.h"

namespace regraft::onnx {

using DimNames = std::unordered_set<Symbol>;

/// `type` with the chosen dims made unknown.
Type without_dims(Type type, const std::function<bool(Dim)>& is_dropped);
/// `type` with every named dim that is not among `kept` made unknown.
Type without_other_names(Type type, const DimNames& kept);
Type without_shape(Type type);
/// What is true of a value that has either type.
Type common_type(Type a, Type b);
/// `type`, with the element types that it lacks taken from `shapeless`.
Type with_elements_of(Type type, Type shapeless);

}  // namespace regraft::onnx
