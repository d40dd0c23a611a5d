#include "engine/support/spill.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "engine/support/paging.h"

namespace regraft {
namespace {

/// Small tensors share a file of this size, since a process may have only so many mappings.
constexpr std::size_t kSharedFileBytes = std::size_t{16} << 20U;
constexpr std::size_t kSpillAlignment = 64;

std::string spill_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

[[noreturn]] void fail_to_spill(int error) {
  throw NoRoomToSpill(fmt::format(
      "cannot keep new tensors in {}: {}; set TMPDIR to a folder that has room for them",
      spill_folder(), std::generic_category().message(error)));
}

/// Mapped at its full size from the start, and filled by `pwrite`, which can report a full disk.
class SpillFile {
 public:
  explicit SpillFile(std::size_t capacity) {
    std::string name = spill_folder() + "/.regraft-XXXXXX";
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail_to_spill(errno);
    ::unlink(name.c_str());
    void* const begin = ::mmap(nullptr, capacity, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (begin == MAP_FAILED) {
      const int error = errno;
      close();
      if (error == ENOMEM) throw std::bad_alloc();
      fail_to_spill(error);
    }
    room_ = {static_cast<const char*>(begin), capacity};
    pageable_.emplace(room_);
  }
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile() {
    close();
    pageable_.reset();
    ::munmap(const_cast<char*>(room_.data()), room_.size());
  }

  /// A forked child shares the file, and would write over what its parent adds.
  bool can_take(std::size_t size) const {
    return used_ + size <= room_.size() && writer_ == ::getpid();
  }

  std::string_view append(std::string_view bytes) {
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t count = ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done,
                                     static_cast<off_t>(used_ + done));
      if (count < 0 && errno != EINTR) fail_to_spill(errno);
      done += std::max<ssize_t>(count, 0);
    }
    const std::string_view copy = room_.substr(used_, bytes.size());
    used_ += (bytes.size() + kSpillAlignment - 1) / kSpillAlignment * kSpillAlignment;
    return copy;
  }

  /// The mapping keeps the file.
  void close() {
    if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  }

 private:
  int descriptor_ = -1;
  pid_t writer_ = ::getpid();
  std::string_view room_;
  std::size_t used_ = 0;
  std::optional<Pageable> pageable_;
};

}  // namespace

Spilled spill(std::string_view bytes) {
  static std::mutex mutex;
  static std::weak_ptr<SpillFile> latest;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<SpillFile> file = latest.lock();
  if (!file || !file->can_take(bytes.size())) {
    auto next = std::make_shared<SpillFile>(std::max(bytes.size(), kSharedFileBytes));
    if (file) file->close();
    latest = file = std::move(next);
  }
  return {file->append(bytes), file};
}

}  // namespace regraft
