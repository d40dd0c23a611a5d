// The options that edit a model's interface.
#pragma once

#include <string>
#include <vector>

#include "regraft/regraft.h"

namespace regraft::cli {

/// As they were typed, since only the model can tell a name's commas from those between names.
struct InterfaceOptions {
  std::vector<std::string> dims;
  std::vector<std::string> shapes;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> renames;
};

/// Throws `Error` if an option is malformed.
InterfaceEdits parse_edits(const InterfaceOptions& options, const Model& model);

}  // namespace regraft::cli
