#pragma once

#include <algorithm>
#include <filesystem>
#include <system_error>

namespace regraft {

/// Whether `path` is `folder` or is below it. Both must have their links resolved already.
inline bool is_within(const std::filesystem::path& folder, const std::filesystem::path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

/// The absolute path with its links followed, as far as it exists.
inline std::filesystem::path resolve(const std::filesystem::path& path, std::error_code& error) {
  std::filesystem::path resolved = std::filesystem::absolute(path, error);
  if (!error) resolved = std::filesystem::weakly_canonical(resolved, error);
  // After `missing/..` the rest was only tidied, and may still hold links.
  if (!error && std::ranges::count(path, "..") > 0) {
    resolved = std::filesystem::weakly_canonical(resolved, error);
  }
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

}  // namespace regraft
