#include "tools/lsp/shipped_copy.h"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>
#include <system_error>

#include "api/library.h"

namespace regraft::tools::lsp {

namespace fs = std::filesystem;

ShippedCopy::~ShippedCopy() {
  if (std::error_code ignored; !folder_.empty()) fs::remove_all(folder_, ignored);
}

fs::path ShippedCopy::path_of(std::string_view shipped) {
  if (folder_.empty()) {
    std::string pattern = fs::temp_directory_path() / "regraft-rules-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
    }
    folder_ = pattern;
    // All of them, since they import each other.
    for (const auto& [name, text] : api::environment().shipped) {
      const fs::path path = folder_ / name;
      fs::create_directories(path.parent_path());
      std::ofstream(path, std::ios::binary) << text;
      fs::permissions(path, fs::perms::owner_read);
    }
  }
  return folder_ / shipped;
}

}  // namespace regraft::tools::lsp
