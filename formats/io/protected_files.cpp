#include "formats/io/protected_files.h"

#include <fmt/core.h>

#include "formats/io/paths.h"
#include "regraft/error.h"

namespace regraft {

void ProtectedFiles::add(const std::filesystem::path& path, std::string_view role) {
  std::error_code error;
  if (path.empty() || std::filesystem::is_other(path, error)) return;
  std::filesystem::path resolved = resolve(path, error);
  if (!error) roles_.emplace(std::move(resolved), role);
}

void ProtectedFiles::add(const ProtectedFiles& others) {
  roles_.insert(others.roles_.begin(), others.roles_.end());
}

bool ProtectedFiles::contains(const std::filesystem::path& path) const {
  std::error_code ignored;
  return !roles_.empty() && roles_.contains(resolve(path, ignored));
}

void ProtectedFiles::check(const std::filesystem::path& path) const {
  if (roles_.empty() || path.empty()) return;
  std::error_code ignored;
  if (const auto found = roles_.find(resolve(path, ignored)); found != roles_.end()) {
    throw Error(fmt::format("cannot write {}: it holds {}, which this would overwrite",
                            path.string(), found->second));
  }
}

}  // namespace regraft
