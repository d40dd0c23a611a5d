#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace regraft {

/// Throws `Error` for the failure that `errno` holds.
[[noreturn]] void fail_to_write(std::string_view name);

/// A hidden name in `folder` that nothing has.
std::filesystem::path temporary_name(const std::filesystem::path& folder);
bool is_temporary(const std::filesystem::path& path);

/// Whether a file has the mark of `StagedFile::mark_as_companion`, or lies where none can be kept.
bool was_companion(const std::filesystem::path& path);

/// A file that is being written. It has no name, so that the kernel removes it however the process
/// ends. Every member throws `Error`, calling the file `name`.
class StagedFile {
 public:
  StagedFile(std::string name, std::filesystem::path folder);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  int descriptor() const { return descriptor_; }

  /// Records, in an extended attribute, that the file is Regraft's work and not a user's.
  void mark_as_companion() const;
  /// Takes the owner and the mode of `other`. False if that is no file.
  bool imitate(const std::filesystem::path& other) const;
  /// Closes the file under a temporary name, which goes with this object unless it is renamed. This
  /// is the last step that can run out of space.
  const std::filesystem::path& seal();

 private:
  std::string name_;
  std::filesystem::path folder_;
  /// Empty while the file has no name.
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace regraft
