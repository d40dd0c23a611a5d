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

 private:
  Input() = default;

  std::string name_;
  std::filesystem::path path_;
  std::string memory_;
  std::string_view bytes_;
  int descriptor_ = -1;
};

}  // namespace regraft
