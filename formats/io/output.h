#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "formats/io/input.h"

namespace regraft {

class ProtectedFiles;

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

  /// The final name; empty for memory, and for a descriptor such as standard output.
  const std::filesystem::path& path() const;
  /// What the commit replaces: `path` with its links followed. Empty for memory and streams.
  const std::filesystem::path& target() const;
  /// If `path` is a link into another folder, makes the link itself the target. A file that finds
  /// its companions by relative names cannot be right in two folders.
  void keep_to_its_folder();

  /// Refuses to replace any of these, now or with a later companion.
  void protect(const ProtectedFiles& files);
  /// Refuses to replace or to remove a file that the run will write next.
  void reserve(const std::filesystem::path& path, std::string_view role);
  bool is_reserved(const std::filesystem::path& path) const;
  /// Throws if a file, which belongs to the old output or to the new, is reserved.
  void claim(const std::filesystem::path& path) const;
  /// Waits until no other output in the target's folder is locked, and keeps them waiting until
  /// this one is destroyed. For a writer that goes by what it finds there.
  void lock();

  /// Buffered, so small pieces are cheap.
  void write(std::string_view bytes);
  /// As `write` for part of `input.bytes()`. A long part goes from file to file, past the mapping.
  void copy(const Input& input, std::string_view part);

  /// Another file that belongs with this one, such as a model's weights. Missing folders are made.
  /// It is committed with this output, and before it, and must lie in this output's folder or
  /// below. An output whose companions lie under its own path is a folder, and has no bytes of its
  /// own: its first companion stands for it, and is committed last.
  Output& companion(const std::filesystem::path& path);
  /// Has the commit remove a file, if there is one, before it renames any.
  void remove(const std::filesystem::path& path);
  /// Has the commit change a folder that exists in one step, at the cost of walking all of it.
  void replace_at_once();
  /// `action` must not throw.
  void after_commit(std::function<void()> action);

  void commit();
  /// What was written to memory.
  std::string take_bytes();

 private:
  class State;
  explicit Output(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace regraft
