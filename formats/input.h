#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace regraft {

/// Bytes to read: a mapped file, whose pages cost nothing until touched, or memory.
class Input {
 public:
  /// "-" is standard input. Throws `Error`, naming the file.
  static std::shared_ptr<const Input> open(const std::filesystem::path& path);
  static std::shared_ptr<const Input> from_memory(std::string name, std::string bytes);

  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// For messages.
  const std::string& name() const { return name_; }
  /// Empty unless the bytes came from a named file.
  const std::filesystem::path& path() const { return path_; }
  std::string_view bytes() const { return bytes_; }
  /// The bytes without a leading byte-order mark. Throws `Error` if the mark is that of UTF-16.
  std::string_view text() const;
  /// The open file behind `bytes()`; -1 if they are in memory.
  int descriptor() const { return descriptor_; }
  /// Says that a run of bytes, such as a tensor, was looked into but not read. Touching one byte
  /// can make megabytes around it resident, so after many such runs the pages are given back.
  void pass_over(std::string_view part) const {
    if (part.size() >= kShortestPassed) count_passed(part.size());
  }

 private:
  static constexpr std::size_t kShortestPassed = 4096;

  Input() = default;
  void count_passed(std::size_t size) const;

  std::string name_;
  std::filesystem::path path_;
  std::string memory_;
  std::string_view bytes_;
  int descriptor_ = -1;
  mutable std::size_t passed_ = 0;
};

}  // namespace regraft
