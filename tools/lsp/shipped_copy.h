// The shipped rules are inside the library, but an editor can open only files.
#pragma once

#include <filesystem>
#include <string_view>

namespace regraft::tools::lsp {

/// A read-only copy of them in a temporary folder, made on first use and removed with this.
class ShippedCopy {
 public:
  ShippedCopy() = default;
  ShippedCopy(const ShippedCopy&) = delete;
  ShippedCopy& operator=(const ShippedCopy&) = delete;
  ~ShippedCopy();

  std::filesystem::path path_of(std::string_view shipped);

 private:
  std::filesystem::path folder_;
};

}  // namespace regraft::tools::lsp
