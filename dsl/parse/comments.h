// Comments as documentation.
#pragma once

#include <string>
#include <string_view>

namespace regraft::dsl {

/// The lines of comment right above whatever follows `before`, without their `#`.
std::string comment_above(std::string_view before);

/// The first lines of comment in a file, if nothing but blank lines stands before them.
std::string opening_comment(std::string_view text);

}  // namespace regraft::dsl
