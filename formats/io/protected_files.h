#pragma once

#include <filesystem>
#include <map>
#include <string_view>

namespace regraft {

/// Files that a run needs, and so must not write over, by whatever name.
class ProtectedFiles {
 public:
  /// `role` is a literal such as "the input". A device, a pipe or an empty path is left out.
  void add(const std::filesystem::path& path, std::string_view role);
  void add(const ProtectedFiles& others);
  bool contains(const std::filesystem::path& path) const;
  /// Throws `Error` if writing to `path` would replace one.
  void check(const std::filesystem::path& path) const;

 private:
  /// With their links resolved. Hard links do not matter, since outputs are renamed into place.
  std::map<std::filesystem::path, std::string_view> roles_;
};

}  // namespace regraft
