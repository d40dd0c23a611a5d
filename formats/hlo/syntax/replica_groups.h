#pragma once

#include <string_view>

#include "regraft/datum.h"

namespace regraft::hlo {

/// The lists of devices that `[2,2]<=[4]` or `mesh['a'=2,'b'=2] {'b'}` stands for. Unknown for a
/// spelling that we cannot read, or that names more devices than a list can hold.
Datum expand_replica_groups(std::string_view text);

/// The devices that `[2,4]T(1,0)` stands for. Unknown likewise.
Datum expand_iota(std::string_view text);

}  // namespace regraft::hlo
