// The attributes `window`, `padding` and `sharding` as dicts and lists. Graphs hold them as text.
#pragma once

#include <string_view>

#include "regraft/plugin.h"

namespace regraft::hlo {

/// The functions that make a structure of the text.
void register_structures(Registry& registry);

/// The text of a structure that is given for one of these attributes. Any other value is returned.
Datum structure_as_text(std::string_view attribute, Datum value);

}  // namespace regraft::hlo
