// Strings in double quotes, with C's escapes.
#pragma once

#include <string>
#include <string_view>

namespace regraft::hlo {

std::string unquote(std::string_view quoted);
void print_quoted(std::string& out, std::string_view text);

}  // namespace regraft::hlo
