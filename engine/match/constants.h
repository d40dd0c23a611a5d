// What number patterns accept.
#pragma once

#include <optional>

#include "engine/program/program.h"
#include "regraft/graph.h"

namespace regraft {

/// The tensor of a constant value or node, or a tensor itself.
std::optional<Tensor> tensor_of(const Graph& graph, const Datum& subject);

/// Whether an Equal or a Near pattern accepts the subject.
bool matches_literal(const Graph& graph, const Pattern& pattern, const Datum& subject);

/// One element, as a tensor of rank 0.
Tensor element_tensor(const Tensor& tensor, std::size_t index);

}  // namespace regraft
