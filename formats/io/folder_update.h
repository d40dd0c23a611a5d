// Renames and removals that belong together.
#pragma once

#include <filesystem>
#include <vector>

namespace regraft {

/// Changes within one folder, whose path has no links. Every member throws `filesystem_error`.
struct FolderUpdate {
  struct Move {
    std::filesystem::path from;
    std::filesystem::path to;
  };

  /// The removals, then the moves, in order. Missing folders are made.
  void apply() const;
  /// As `apply`, but the folder's name leads at every moment to all the old files or all the new.
  /// A folder that cannot be exchanged with another, such as a mount point, gets a plain `apply`.
  void apply_at_once() const;

  std::filesystem::path folder;
  std::vector<std::filesystem::path> removals;
  std::vector<Move> moves;
};

}  // namespace regraft
