// What the whole process shares: builtins, shipped files and op tables.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/loader.h"

namespace regraft::api {

/// The shipped builtins, and those of the plugins loaded so far. What either gives never changes,
/// and lasts as long as the process.
const Registry& builtins();
const dsl::Environment& environment();
/// The shipped builtins alone, with any whose name a plugin has taken.
const Registry& shipped_builtins();

/// A shipped rule set as the build has prepared it, for its own dialect and with its params'
/// defaults; null if there is none. See `dsl::Image::program`.
std::shared_ptr<const Program> prepared_program(std::string_view name);
/// What the build puts into the library. Throws `Error` if a shipped file has an error.
std::string image_of_shipped_files();

/// Makes `all` what `builtins` gives from now on. Calls must not overlap.
void publish_builtins(std::unique_ptr<const Registry> all);
/// The files of the plugins loaded so far.
std::vector<std::filesystem::path> plugin_files();

}  // namespace regraft::api
