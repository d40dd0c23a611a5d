#pragma once

#include <algorithm>
#include <filesystem>

namespace regraft {

/// Whether `path` is `folder` or is below it. Both must have their links resolved already.
inline bool is_within(const std::filesystem::path& folder, const std::filesystem::path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace regraft
