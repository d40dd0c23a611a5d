#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace regraft {

class Mapping;

/// Which file a path led to at one time, and how that file stood.
struct FileStamp {
  struct State {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t seconds = 0;
    std::int64_t nanoseconds = 0;

    friend bool operator==(const State&, const State&) = default;
  };

  /// The state is all zeros if there is no such file.
  static FileStamp of(const std::filesystem::path& path);
  /// Whether the path still leads to that file, and nothing has written to it.
  bool is_current() const { return of(path).state == state; }
  /// Throws the `Error` that says that it is not.
  [[noreturn]] void fail() const;

  /// Absolute.
  std::filesystem::path path;
  State state;
};

/// Bytes to read: a mapped file, whose pages cost nothing until touched, or memory.
///
/// Another program may change a mapped file. So touch the bytes only under a `FaultGuard`, and
/// trust what was made of them only after `verify`.
class Input {
 public:
  /// "-" is standard input. Throws `Error`, naming the file.
  static std::shared_ptr<const Input> open(const std::filesystem::path& path);
  /// Also throws if the file is no longer as stamped.
  static std::shared_ptr<const Input> reopen(const FileStamp& stamp);
  static std::shared_ptr<const Input> from_memory(std::string name, std::string bytes);

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// For messages.
  const std::string& name() const { return name_; }
  /// Absolute; empty unless the bytes came from a named file.
  const std::filesystem::path& path() const { return stamp_.path; }
  std::string_view bytes() const { return bytes_; }
  /// The bytes without a leading byte-order mark. Throws `Error` if the mark is that of UTF-16.
  std::string_view text() const;
  /// The open file behind `bytes()`; -1 if they are in memory.
  int descriptor() const { return descriptor_; }
  /// Says that a run of bytes, such as a node or a tensor, is done with for now. Touching one byte
  /// can make megabytes around it resident, so after many such runs the pages are given back.
  void pass_over(std::string_view part) const {
    passed_ += part.size();
    if (passed_ >= kMostPassed) give_back_pages();
  }

  /// Throws `Error` if the bytes, or those of a held input, may have changed since it was opened.
  void verify() const;
  /// Keeps another input, whose bytes the model refers to, for as long as this one.
  void hold(std::shared_ptr<const Input> other) const { held_.push_back(std::move(other)); }

  /// The other files of the model, such as its weights, as its reader found them.
  const std::vector<FileStamp>& parts() const { return parts_; }
  void add_part(FileStamp part) const { parts_.push_back(std::move(part)); }

 private:
  static constexpr std::size_t kMostPassed = std::size_t{16} << 20U;

  Input();
  void give_back_pages() const;

  std::string name_;
  FileStamp stamp_;
  std::string memory_;
  std::unique_ptr<Mapping> mapping_;
  std::string_view bytes_;
  int descriptor_ = -1;
  mutable std::size_t passed_ = 0;
  mutable std::vector<FileStamp> parts_;
  mutable std::vector<std::shared_ptr<const Input>> held_;
};

}  // namespace regraft
