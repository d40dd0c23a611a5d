#include "formats/interface_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "engine/support/source.h"

namespace regraft {

std::string offer(std::string_view name, std::span<const std::string_view> names) {
  constexpr std::size_t kMostShown = 8;
  if (std::string nearest = suggest(name, names); !nearest.empty()) return nearest;
  if (names.empty()) return "; there are none";
  std::vector<std::string_view> shown;
  for (const std::string_view other : names) {
    if (std::ranges::count(shown, other) != 0) continue;
    if (shown.size() == kMostShown)
      return fmt::format("; there are '{}' and more", fmt::join(shown, "', '"));
    shown.push_back(other);
  }
  return fmt::format("; there {} '{}'", shown.size() == 1 ? "is" : "are", fmt::join(shown, "', '"));
}

}  // namespace regraft
