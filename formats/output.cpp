#include "formats/output.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "formats/paths.h"
#include "formats/staged_file.h"
#include "regraft/error.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferBytes = std::size_t{256} << 10U;

/// The absolute path with its links followed, as far as it exists.
fs::path resolve(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  if (!error) resolved = fs::weakly_canonical(resolved, error);
  if (error) throw Error(fmt::format("cannot write {}: {}", path.string(), error.message()));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

fs::path resolved_folder(const fs::path& path) {
  return resolve(path.has_parent_path() ? path.parent_path() : ".");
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
  }

  void open_standard_output() {
    name_ = "standard output";
    descriptor_ = ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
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
    target_ = resolve(path);
    // Renaming would get past a file's write protection.
    if (::access(target_.c_str(), W_OK) != 0 && errno != ENOENT) fail_to_write(name_);
    stage(fs::is_directory(target_, ignored) ? target_ : target_.parent_path());
  }

  const fs::path& path() const { return path_; }
  std::string take_bytes() { return std::exchange(buffer_, {}); }

  void write(std::string_view bytes) {
    if (descriptor_ >= 0 && buffer_.size() + bytes.size() > kBufferBytes) {
      flush();
      if (bytes.size() >= kBufferBytes) return write_through(bytes);
    }
    buffer_.append(bytes);
  }

  void copy(const Input& input, std::string_view part) {
    if (descriptor_ < 0 || input.descriptor() < 0 || part.size() < kBufferBytes / 4) {
      return write(part);
    }
    flush();
    off_t offset = part.data() - input.bytes().data();
    const off_t end = offset + static_cast<off_t>(part.size());
    for (ssize_t copied = 1; copied > 0 && offset != end;) {
      copied =
          ::copy_file_range(input.descriptor(), &offset, descriptor_, nullptr, end - offset, 0);
    }
    // The kernel does not copy between file systems or into a pipe. Reading the rest, unlike
    // touching the mapping, keeps it out of this process's memory.
    while (offset < end) {
      buffer_.resize(std::min<std::size_t>(kBufferBytes, end - offset));
      const ssize_t count = ::pread(input.descriptor(), buffer_.data(), buffer_.size(), offset);
      if (count <= 0) throw Error(fmt::format("cannot read {} to its end", input.name()));
      write_through(std::string_view(buffer_).substr(0, count));
      offset += count;
    }
    buffer_.clear();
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

    auto state = std::make_unique<State>();
    state->path_ = path;
    state->name_ = path.string();
    state->target_ = target;
    std::error_code ignored;
    while (!fs::exists(folder, ignored) && folder.has_relative_path())
      folder = folder.parent_path();
    state->stage(folder);
    return companions_.emplace(target, Output(std::move(state))).first->second;
  }

  void retire(const fs::path& path) { retired_.push_back(path); }

  void commit() {
    if (descriptor_ < 0) return;
    if (!file_) return flush();

    std::vector<State*> files;
    files.reserve(companions_.size() + 1);
    for (const auto& entry : companions_) files.push_back(entry.second.state_.get());
    if (!is_folder_) files.push_back(this);

    for (State* state : files) {
      std::error_code ignored;
      if (fs::is_directory(state->target_, ignored)) {
        throw Error(fmt::format("cannot write {}: it is a folder", state->name_));
      }
      state->flush();
    }
    const DeferredSignals deferred;
    for (State* state : files) state->file_->seal();
    for (State* state : files) state->file_->publish();
    descriptor_ = -1;
    // The output is whole by now, so a file that will not go is no reason to report a failure.
    for (const fs::path& path : retired_) ::unlink(path.c_str());
  }

 private:
  void stage(const fs::path& folder) {
    descriptor_ = file_.emplace(name_, target_, folder).descriptor();
  }

  void flush() {
    write_through(buffer_);
    buffer_.clear();
  }

  void write_through(std::string_view bytes) const {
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
  std::map<fs::path, Output> companions_;
  std::vector<fs::path> retired_;
  bool is_folder_ = false;
};

Output::Output(std::unique_ptr<State> state) : state_(std::move(state)) {}
Output::Output(Output&& other) noexcept = default;
Output& Output::operator=(Output&& other) noexcept = default;
Output::~Output() = default;

Output Output::to_file(const fs::path& path) {
  auto state = std::make_unique<State>();
  if (path == "-" || path == "/dev/stdout") {
    state->open_standard_output();
  } else {
    state->open_path(path);
  }
  return Output(std::move(state));
}

Output Output::to_memory() { return Output(std::make_unique<State>()); }

const fs::path& Output::path() const { return state_->path(); }
void Output::write(std::string_view bytes) { state_->write(bytes); }
void Output::copy(const Input& input, std::string_view part) { state_->copy(input, part); }
Output& Output::companion(const fs::path& path) { return state_->companion(path); }
void Output::retire(const fs::path& path) { state_->retire(path); }
void Output::commit() { state_->commit(); }
std::string Output::take_bytes() { return state_->take_bytes(); }

}  // namespace regraft
