#include "formats/io/staged_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>
#include <utility>

#include "regraft/error.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;  // Less the umask.
constexpr std::string_view kTemporaryPrefix = ".regraft-";
constexpr const char* kCompanionMark = "user.regraft.companion";

}  // namespace

fs::path temporary_name(const fs::path& folder) {
  // Not std::random_device, which asks the processor what it has: that is slow in a virtual
  // machine.
  std::uint64_t bits = 0;
  if (::getentropy(&bits, sizeof bits) != 0) fail_to_write(folder.string());
  return folder / fmt::format("{}{:016x}", kTemporaryPrefix, bits);
}

bool is_temporary(const fs::path& path) {
  return path.filename().native().starts_with(kTemporaryPrefix);
}

bool was_companion(const fs::path& path) {
  return ::lgetxattr(path.c_str(), kCompanionMark, nullptr, 0) >= 0 || errno == ENOTSUP;
}

void fail_to_write(std::string_view name) {
  throw Error(fmt::format("cannot write {}: {}", name, std::generic_category().message(errno)));
}

StagedFile::StagedFile(std::string name, fs::path folder)
    : name_(std::move(name)), folder_(std::move(folder)) {
  descriptor_ = ::open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kNewFileMode);
  if (descriptor_ < 0 && errno == EOPNOTSUPP) {
    // NFS has no nameless files. There, a process that is killed leaves this one behind.
    temporary_ = temporary_name(folder_);
    descriptor_ = ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kNewFileMode);
  }
  if (descriptor_ < 0) fail_to_write(name_);
}

StagedFile::~StagedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void StagedFile::mark_as_companion() const { ::fsetxattr(descriptor_, kCompanionMark, "1", 1, 0); }

bool StagedFile::imitate(const fs::path& other) const {
  struct stat old {};
  if (::stat(other.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) return false;
  // Only root may give a file away; anyone else becomes its owner, as with an editor.
  if (::fchown(descriptor_, old.st_uid, old.st_gid) != 0) {
    [[maybe_unused]] const int refused = ::fchown(descriptor_, -1, old.st_gid);
  }
  if (::fchmod(descriptor_, old.st_mode & ACCESSPERMS) != 0) fail_to_write(name_);
  return true;
}

const fs::path& StagedFile::seal() {
  if (temporary_.empty()) {
    const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
    temporary_ = temporary_name(folder_);
    if (::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_to_write(name_);
    }
  }
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write(name_);
  return temporary_;
}

}  // namespace regraft
