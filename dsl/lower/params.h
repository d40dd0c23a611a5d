// Gives params their values: a test's, else the command line's, else the default.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "dsl/context.h"
#include "dsl/loader.h"

namespace regraft::dsl {

/// Params of one name are one setting, whose default is that of the outermost file. `modules` has
/// each file after those that it imports.
std::vector<Param> settle_params(Workspace& workspace,
                                 std::span<const std::unique_ptr<Module>> modules,
                                 const Options& options);

/// `value` as a param with this default holds it; nothing if it is of another kind.
std::optional<Datum> fit_to_default(const Datum& value, const Datum& default_value);

}  // namespace regraft::dsl
