#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace regraft {

/// Throws `Error` for the failure that `errno` holds.
[[noreturn]] void fail_to_write(std::string_view name);

/// A file that will replace `target`. Until then it has no name, so that the kernel removes it
/// however the process ends. Every member throws `Error`, calling the file `name`.
class StagedFile {
 public:
  /// The file lies in `folder`, which is the target's or one above it.
  StagedFile(std::string name, std::filesystem::path target, std::filesystem::path folder);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  int descriptor() const { return descriptor_; }

  /// Closes the file under a temporary name: the last step that can run out of space.
  void seal();
  /// Renames the sealed file to the target, making the folders on the way.
  void publish();

 private:
  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path folder_;
  /// Empty while the file has no name, and once it has its final one.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace regraft
