#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "regraft/graph.h"

namespace regraft::tools {

/// An ASCII letter, a digit or an underscore, whatever the locale.
bool is_word_character(char c);
/// Whether the text is made of ASCII letters, digits and `_`, and starts with no digit.
bool is_word(std::string_view text);

/// For each value, by index, a short name that a rule can use as a variable: its own if that will
/// do, else one made from the last part of it. They are distinct within a function.
std::vector<std::string> variable_names(const Graph& graph);

}  // namespace regraft::tools
