#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "formats/input.h"

namespace regraft {

/// Where a writer puts bytes. Nothing appears under the final name until `commit`, and an output
/// that is destroyed or interrupted before then leaves nothing behind.
class Output {
 public:
  /// "-" is standard output. Throws `Error`, naming the file, as does every other member.
  static Output to_file(const std::filesystem::path& path);
  static Output to_memory();

  Output(Output&& other) noexcept;
  Output& operator=(Output&& other) noexcept;
  ~Output();

  /// The final name; empty for memory and standard output.
  const std::filesystem::path& path() const;

  /// Buffered, so small pieces are cheap.
  void write(std::string_view bytes);
  /// As `write` for part of `input.bytes()`. A long part goes from file to file in the kernel.
  void copy(const Input& input, std::string_view part);

  /// Another file that belongs with this one, such as a model's weights. Missing folders are made.
  /// It is committed with this output, and before it, and must lie in this output's folder or
  /// below. An output whose companions lie under its own path is a folder, and has no bytes of its
  /// own.
  Output& companion(const std::filesystem::path& path);
  /// A companion of the file that this output replaces, to be removed once it is replaced.
  void retire(const std::filesystem::path& path);

  void commit();
  /// What was written to memory.
  std::string take_bytes();

 private:
  class State;
  explicit Output(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace regraft
