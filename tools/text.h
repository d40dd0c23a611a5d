// Small pieces of the text that the tools print.
#pragma once

#include <fmt/core.h>

#include <iterator>
#include <string>
#include <string_view>
#include <utility>

namespace regraft::tools {

template <class... Arguments>
void append(std::string& text, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fmt::format_to(std::back_inserter(text), format, std::forward<Arguments>(arguments)...);
}

/// The name as it is, or quoted if it holds anything but printable UTF-8, so that it is one line.
std::string printable(std::string_view name);
/// The text, cut at a character and ended with "..." if it is longer than `bytes`.
std::string shortened(std::string text, std::size_t bytes);
/// Each line after `margin`, and ending in a line break.
std::string indented(std::string_view text, std::string_view margin);
/// Two texts in columns, with a mark between lines that differ; one above the other if too wide.
std::string side_by_side(std::string_view left_title, std::string_view left,
                         std::string_view right_title, std::string_view right);

}  // namespace regraft::tools
