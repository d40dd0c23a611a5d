// What the whole process shares: builtins, shipped files and op tables.
#pragma once

#include "dsl/loader.h"

namespace regraft::api {

/// The shipped builtins, and those of the plugins loaded so far.
Registry& builtins();
const dsl::Environment& environment();

}  // namespace regraft::api
