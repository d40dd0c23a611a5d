#pragma once

#include <cstddef>

#include "regraft/graph.h"

namespace regraft::api {

/// Tensors of up to this many elements are shown to people; larger ones only by their types.
inline constexpr std::size_t kSmallTensor = 16;

/// Whether the tensor is small, and holds numbers.
bool is_small(const Tensor& tensor);

/// The datum as JSON could hold it, free of the graph. See `Match::bindings`.
Datum plain(const Graph& graph, const Datum& datum);

}  // namespace regraft::api
