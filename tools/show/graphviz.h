#pragma once

#include <string>
#include <string_view>

namespace regraft::tools {

/// Has Graphviz's `dot` lay out a graph. Throws `Error` if it is missing or fails.
std::string to_svg(std::string_view dot);

}  // namespace regraft::tools
