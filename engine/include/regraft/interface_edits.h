#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "regraft/type.h"

namespace regraft {

/// Changes to what a model takes and gives. Every name is one of the model as it was read.
struct InterfaceEdits {
  /// Sizes for named dims.
  std::vector<std::pair<std::string, std::int64_t>> dims;
  /// By input.
  std::vector<std::pair<std::string, std::vector<Dim>>> shapes;
  /// The values that become the first inputs. The other inputs stay if an output needs them.
  std::vector<std::string> inputs;
  /// If there are any, the values that become the only outputs.
  std::vector<std::string> outputs;
  /// The old and new names of inputs and outputs. They change all at once, so two may swap.
  std::vector<std::pair<std::string, std::string>> renames;

  bool resizes() const { return !dims.empty() || !shapes.empty(); }
  bool cuts() const { return !inputs.empty() || !outputs.empty(); }
  bool empty() const { return !resizes() && !cuts() && renames.empty(); }
};

}  // namespace regraft
