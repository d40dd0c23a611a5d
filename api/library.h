// What the whole process shares: builtins, shipped files and op tables.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "dsl/loader.h"

namespace regraft::api {

/// The shipped builtins, and those of the plugins loaded so far. What either gives never changes,
/// and lasts as long as the process.
const Registry& builtins();
const dsl::Environment& environment();

/// Makes `all` what `builtins` gives from now on. Calls must not overlap.
void publish_builtins(std::unique_ptr<const Registry> all);
/// The files of the plugins loaded so far.
std::vector<std::filesystem::path> plugin_files();

}  // namespace regraft::api
