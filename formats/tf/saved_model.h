#pragma once

#include <filesystem>

#include "formats/input.h"
#include "formats/output.h"

namespace regraft::tf {

/// Copies all but the graph of the SavedModel whose graph is `source` into `folder`, as companions
/// of `output`. Throws `Error` for a link that leads out of the model's folder.
void copy_saved_model_files(const Input& source, const std::filesystem::path& folder,
                            bool graph_changed, Output& output);

}  // namespace regraft::tf
