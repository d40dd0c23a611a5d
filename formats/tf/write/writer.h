#pragma once

#include "formats/io/output.h"
#include "formats/tf/model.h"

namespace regraft::tf {

/// Writes the model's outermost message, or one that it holds. Throws `Error` if it holds none of
/// that kind, or several.
void write_model(const Graph& graph, Container container, bool as_text, Output& output);

}  // namespace regraft::tf
