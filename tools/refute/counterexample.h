// A trial in words.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/refute/search.h"

namespace regraft::refute {

/// A `test` that fails for as long as the rule fires on the trial's graph, with these params.
std::string test_block(const Search& search, const Trial& trial, const Attributes& settings);
/// What the graph has that a simpler one would not, and that the rule may have overlooked.
std::vector<std::string> peculiarities(const Search& search, const Trial& trial);

}  // namespace regraft::refute
