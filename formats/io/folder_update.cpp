#include "formats/io/folder_update.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "formats/io/paths.h"
#include "formats/io/staged_file.h"

namespace regraft {
namespace {

namespace fs = std::filesystem;

/// The same changes, for the folder under another name.
FolderUpdate relocated(FolderUpdate update, const fs::path& folder) {
  const auto relocate = [&](fs::path& path) {
    if (is_within(update.folder, path)) path = folder / path.lexically_relative(update.folder);
  };
  for (fs::path& path : update.removals) relocate(path);
  for (FolderUpdate::Move& move : update.moves) {
    relocate(move.from);
    relocate(move.to);
  }
  update.folder = folder;
  return update;
}

/// Fills `copy` with hard links to all that `folder` holds.
void mirror(const fs::path& folder, const fs::path& copy) {
  fs::create_directory(copy);
  fs::permissions(copy, fs::status(folder).permissions() | fs::perms::owner_all);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path twin = copy / entry.path().filename();
    if (!entry.is_symlink() && entry.is_directory()) {
      mirror(entry.path(), twin);
      continue;
    }
    // The kernel refuses links to another user's files.
    std::error_code refused;
    fs::create_hard_link(entry.path(), twin, refused);
    if (refused) fs::copy(entry.path(), twin, fs::copy_options::copy_symlinks);
  }
}

void exchange(const fs::path& a, const fs::path& b) {
  if (::renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE) != 0) {
    throw fs::filesystem_error("exchange", a, b, {errno, std::generic_category()});
  }
}

}  // namespace

void FolderUpdate::apply() const {
  for (const fs::path& path : removals) fs::remove(path);
  for (const Move& move : moves) {
    fs::create_directories(move.to.parent_path());
    fs::rename(move.from, move.to);
  }
}

// A stand-in with the new files takes the folder's name while the folder itself is changed. The
// folder then gets its name back, and so keeps its owner, its ACLs and the shells that are in it.
void FolderUpdate::apply_at_once() const {
  const fs::path aside = temporary_name(folder.parent_path());
  const FolderUpdate update_aside = relocated(*this, aside);
  const bool is_new = !fs::exists(folder);
  std::error_code ignored;
  try {
    if (!is_new) mirror(folder, aside);
    update_aside.apply();
    if (is_new) return fs::rename(aside, folder);
    exchange(aside, folder);
  } catch (const fs::filesystem_error&) {
    fs::remove_all(aside, ignored);
    if (is_new) throw;
    return apply();
  }
  try {
    update_aside.apply();
    exchange(aside, folder);
  } catch (const fs::filesystem_error&) {
    // The stand-in is the whole output. The folder is not deleted, as something may be mounted in
    // it.
    return;
  }
  fs::remove_all(aside, ignored);
}

}  // namespace regraft
