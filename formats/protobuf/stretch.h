#pragma once

#include <string_view>

#include "formats/protobuf/fields.h"

namespace regraft::protobuf {

/// From the start of the first field with either tag to the end of the last; empty if there is
/// none.
std::string_view stretch_of(std::string_view message, Tag tag, Tag other_tag = 0);

}  // namespace regraft::protobuf
