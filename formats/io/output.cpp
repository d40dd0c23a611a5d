#include "formats/io/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cerrno>
#include <csignal>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/support/paging.h"
#include "formats/io/folder_update.h"
#include "formats/io/paths.h"
#include "formats/io/protected_files.h"
#include "formats/io/staged_file.h"
#include "regraft/error.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;

/// Files are written in aligned blocks of this size, for which the kernel can use large pages.
constexpr std::size_t kBufferBytes = std::size_t{256} << 10U;
constexpr std::size_t kPageBytes = 4096;

fs::path resolve_output(const fs::path& path) {
  std::error_code error;
  fs::path resolved = resolve(path, error);
  if (error) throw Error(fmt::format("cannot write {}: {}", path.string(), error.message()));
  return resolved;
}

fs::path resolved_folder(const fs::path& path) {
  return resolve_output(path.has_parent_path() ? path.parent_path() : ".");
}

/// The open file that a name such as `/dev/stderr` stands for. Following it as a link would replace
/// the log that the shell has opened there.
std::optional<int> descriptor_named(const fs::path& path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (path.parent_path() != "/dev/fd" && path.parent_path() != "/proc/self/fd") return std::nullopt;
  int number = 0;
  const bool is_number = boost::conversion::try_lexical_convert(path.filename().native(), number);
  return is_number ? std::optional(number) : std::nullopt;
}

/// Puts off interrupts, so that files which belong together are renamed together.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

class Output::State {
 public:
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (descriptor_ >= 0 && !file_) ::close(descriptor_);
    unlock();
  }

  void open_descriptor(int descriptor, const fs::path& path) {
    name_ = descriptor == STDOUT_FILENO ? "standard output" : path.string();
    descriptor_ = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor_ < 0) fail_to_write(name_);
  }

  void open_path(const fs::path& path) {
    path_ = path;
    name_ = path.string();
    std::error_code ignored;
    if (fs::is_other(path, ignored)) {
      // A device or a pipe must be written to, not replaced.
      descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
      if (descriptor_ < 0) fail_to_write(name_);
      return;
    }
    target_ = resolve_output(path);
    // Renaming would get past a file's write protection.
    if (::access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail_to_write(name_);
    stage(fs::is_directory(target_, ignored) ? target_ : target_.parent_path());
  }

  const fs::path& path() const { return path_; }
  const fs::path& target() const { return target_; }
  std::string take_bytes() { return std::exchange(buffer_, {}); }

  void keep_to_its_folder() {
    if (!file_) return;
    const fs::path folder = resolved_folder(path_);
    std::error_code ignored;
    if (folder == target_.parent_path() || fs::is_directory(target_, ignored)) return;
    target_ = folder / path_.filename();
    unlock();
    stage(folder);
  }

  void protect(const ProtectedFiles& files) {
    protected_.add(files);
    if (file_) protected_.check(path_);
  }

  void reserve(const fs::path& path, std::string_view role) {
    reserved_.add(path, role);
    if (file_) claim(path_);
  }

  bool is_reserved(const fs::path& path) const { return reserved_.contains(path); }
  void claim(const fs::path& path) const { reserved_.check(path); }

  void lock() {
    if (!file_ || lock_ >= 0) return;
    // Locking the folder itself leaves no file behind. NFS refuses, and there nothing waits.
    lock_ = ::open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (lock_ >= 0 && ::flock(lock_, LOCK_EX) != 0 && errno == EINTR) {
    }
  }

  void write(std::string_view bytes) {
    while (descriptor_ >= 0 && buffer_.size() + bytes.size() >= block_left()) {
      const std::string_view part = bytes.substr(0, block_left() - buffer_.size());
      note_reading(part);
      buffer_.append(part);
      flush();
      bytes.remove_prefix(part.size());
    }
    note_reading(bytes);
    buffer_.append(bytes);
  }

  void copy(const Input& input, std::string_view part) {
    if (descriptor_ < 0 || input.descriptor() < 0 || part.size() < kBufferBytes / 4) {
      return write(part);
    }
    off_t offset = part.data() - input.bytes().data();
    const off_t end = offset + static_cast<off_t>(part.size());
    // Where pages line up, a file system may share them. Where not, the kernel is a third slower.
    if (offset % kPageBytes == (written_ + buffer_.size()) % kPageBytes) {
      flush();
      for (ssize_t copied = 1; copied > 0 && offset != end;) {
        copied =
            ::copy_file_range(input.descriptor(), &offset, descriptor_, nullptr, end - offset, 0);
        written_ += std::max<ssize_t>(copied, 0);
      }
    }
    // Nor does it copy between file systems or into a pipe. Reading, unlike touching the mapping,
    // keeps the file out of this process's memory.
    std::size_t held = buffer_.size();
    buffer_.resize(std::min<std::size_t>(kBufferBytes, held + (end - offset)));
    while (offset < end) {
      const std::size_t wanted = std::min<std::size_t>(block_left() - held, end - offset);
      const ssize_t count = ::pread(input.descriptor(), buffer_.data() + held, wanted, offset);
      if (count <= 0) throw Error(fmt::format("cannot read {} to its end", input.name()));
      offset += count;
      held += count;
      if (held == block_left()) write_through({buffer_.data(), std::exchange(held, 0)});
    }
    buffer_.resize(held);
  }

  Output& companion(const fs::path& path) {
    if (!file_) {
      throw Error(fmt::format("cannot write {}: the output must be a file, not {}", path.string(),
                              name_.empty() ? "memory" : name_));
    }
    // A link in the last place is replaced, not followed.
    fs::path folder = resolved_folder(path);
    const fs::path target = folder / path.filename();
    if (is_within(target_, folder)) {
      is_folder_ = true;
    } else if (!is_within(resolved_folder(path_), folder) || target == target_) {
      throw Error(fmt::format("cannot write {}: it is not a file beside {}", path.string(), name_));
    }
    if (const auto found = companions_.find(target); found != companions_.end()) {
      return found->second;
    }
    std::error_code ignored;
    if (!fs::is_symlink(target, ignored)) protected_.check(path);
    claim(path);

    auto state = std::make_unique<State>();
    state->path_ = path;
    state->name_ = path.string();
    state->target_ = target;
    while (!fs::exists(folder, ignored) && folder.has_relative_path())
      folder = folder.parent_path();
    state->stage(folder);
    state->file_->mark_as_companion();
    if (first_companion_ == nullptr) first_companion_ = state.get();
    return companions_.emplace(target, Output(std::move(state))).first->second;
  }

  void remove(const fs::path& path) {
    claim(path);
    const fs::path folder = resolved_folder(path);
    std::error_code ignored;
    const fs::file_status status = fs::symlink_status(path, ignored);
    if (!fs::exists(status) || fs::is_directory(status)) return;
    if (::access(folder.c_str(), W_OK) != 0) fail_to_write(path.string());
    removals_.push_back(folder / path.filename());
  }

  void replace_at_once() { is_at_once_ = true; }
  void after_commit(std::function<void()> action) { after_commit_ = std::move(action); }

  void commit() {
    if (descriptor_ < 0) return;
    if (!file_) return flush();

    State* const principal = is_folder_ ? first_companion_ : this;
    std::vector<State*> files;
    files.reserve(companions_.size() + 1);
    for (const auto& entry : companions_) files.push_back(entry.second.state_.get());
    std::erase(files, principal);
    files.push_back(principal);

    for (State* state : files) {
      std::error_code ignored;
      if (fs::is_directory(state->target_, ignored)) {
        throw Error(fmt::format("cannot write {}: it is a folder", state->name_));
      }
      state->flush();
      // Weights must be no more open than their model.
      if (!state->file_->imitate(state->target_)) state->file_->imitate(principal->target_);
    }
    publish(files);
    descriptor_ = -1;
    if (after_commit_) after_commit_();
  }

 private:
  void unlock() {
    if (lock_ < 0) return;
    // Closing is not enough: a child that the host has forked meanwhile shares the lock.
    ::flock(lock_, LOCK_UN);
    ::close(std::exchange(lock_, -1));
  }

  void stage(const fs::path& folder) { descriptor_ = file_.emplace(name_, folder).descriptor(); }

  void publish(const std::vector<State*>& files) const try {
    const DeferredSignals deferred;
    FolderUpdate update{is_folder_ ? target_ : target_.parent_path(), removals_};
    for (State* state : files) update.moves.push_back({state->file_->seal(), state->target_});
    const bool is_one_step = removals_.empty() && files.size() == 1;
    if (is_folder_ && !is_one_step && (is_at_once_ || !fs::exists(target_))) {
      update.apply_at_once();
    } else {
      update.apply();
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot write {}: {}", name_, error.code().message()));
  }

  /// How far the file's end is from the end of a block.
  std::size_t block_left() const { return kBufferBytes - written_ % kBufferBytes; }

  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  void write_through(std::string_view bytes) {
    written_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno != EINTR) {
        fail_to_write(name_);
      }
    }
  }

  std::string name_;
  fs::path path_;
  fs::path target_;
  /// Absent for memory, and for a stream.
  std::optional<StagedFile> file_;
  /// Negative for memory, where the buffer holds everything.
  int descriptor_ = -1;
  std::string buffer_;
  std::size_t written_ = 0;
  std::map<fs::path, Output> companions_;
  State* first_companion_ = nullptr;
  std::vector<fs::path> removals_;
  ProtectedFiles protected_;
  ProtectedFiles reserved_;
  std::function<void()> after_commit_;
  int lock_ = -1;
  bool is_folder_ = false;
  bool is_at_once_ = false;
};

Output::Output(std::unique_ptr<State> state) : state_(std::move(state)) {}
Output::Output(Output&& other) noexcept = default;
Output& Output::operator=(Output&& other) noexcept = default;
Output::~Output() = default;

Output Output::to_file(const fs::path& path) {
  auto state = std::make_unique<State>();
  if (const auto descriptor = descriptor_named(path)) {
    state->open_descriptor(*descriptor, path);
  } else {
    state->open_path(path);
  }
  return Output(std::move(state));
}

Output Output::to_memory() { return Output(std::make_unique<State>()); }

const fs::path& Output::path() const { return state_->path(); }
const fs::path& Output::target() const { return state_->target(); }
void Output::keep_to_its_folder() { state_->keep_to_its_folder(); }
void Output::protect(const ProtectedFiles& files) { state_->protect(files); }
void Output::reserve(const fs::path& path, std::string_view role) { state_->reserve(path, role); }
bool Output::is_reserved(const fs::path& path) const { return state_->is_reserved(path); }
void Output::claim(const fs::path& path) const { state_->claim(path); }
void Output::lock() { state_->lock(); }
void Output::write(std::string_view bytes) { state_->write(bytes); }
void Output::copy(const Input& input, std::string_view part) { state_->copy(input, part); }
Output& Output::companion(const fs::path& path) { return state_->companion(path); }
void Output::remove(const fs::path& path) { state_->remove(path); }
void Output::replace_at_once() { state_->replace_at_once(); }
void Output::after_commit(std::function<void()> action) { state_->after_commit(std::move(action)); }
void Output::commit() { state_->commit(); }
std::string Output::take_bytes() { return state_->take_bytes(); }

}  // namespace regraft
