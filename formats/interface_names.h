#pragma once

#include <span>
#include <string>
#include <string_view>

namespace regraft {

/// The end of a message about a wrong name: the nearest of `names`, or else the first few.
std::string offer(std::string_view name, std::span<const std::string_view> names);

}  // namespace regraft
