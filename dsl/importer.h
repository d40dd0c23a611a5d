// Finds, reads and parses a rule file and all that it imports.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "dsl/loader.h"
#include "dsl/module.h"

namespace regraft::dsl {

/// Each file once, after those that it imports, so the last is the source itself. Empty if that
/// cannot be read. Their texts are added to `files`.
std::vector<std::unique_ptr<Module>> read_modules(const Source& source,
                                                  const Environment& environment,
                                                  Snapshot& snapshot, std::deque<SourceFile>& files,
                                                  Diagnostics& diagnostics);

/// The path that `relative` means in a rule file called `file`.
std::string path_beside(const std::string& file, const std::string& relative);

}  // namespace regraft::dsl
