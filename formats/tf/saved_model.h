// The files of a SavedModel other than its graph.
#pragma once

#include "formats/io/input.h"
#include "formats/io/output.h"

namespace regraft::tf {

/// If `source` is the graph of a SavedModel folder, adds the model's other files as its parts.
void find_saved_model_parts(const Input& source);

/// Makes the folder `output`, whose graph is written already, hold the other files of the model
/// that `source` is the graph of, and none of an older model's. Throws `Error` for a link that
/// leads out of either folder, and for a file of the user's that is in the way.
void complete_saved_model(const Input& source, bool graph_changed, Output& output);

/// If `output` is the graph of a SavedModel folder, has its commit remove a fingerprint that will
/// no longer be the model's. `original` is null unless the output is an exact copy of it.
void drop_stale_fingerprint(const Input* original, Output& output);

}  // namespace regraft::tf
