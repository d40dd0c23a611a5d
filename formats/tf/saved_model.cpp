#include "formats/tf/saved_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "formats/paths.h"
#include "regraft/error.h"

namespace regraft::tf {
namespace {

namespace fs = std::filesystem;

/// The model's files, relative to `home`. A link may also lead to where the graph's own link does,
/// as in a download cache.
std::vector<fs::path> list_files(const fs::path& home, const fs::path& store,
                                 const fs::path& destination) {
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(home); entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path == destination) entry.disable_recursion_pending();
    if (entry->is_symlink()) {
      const fs::path target = fs::weakly_canonical(path);
      if (!is_within(home, target) && !is_within(store, target)) {
        throw Error(
            fmt::format("{} is a link that leads out of the model's folder", path.string()));
      }
    } else if (entry->is_directory()) {
      continue;
    }
    if (!entry->is_regular_file()) {
      throw Error(fmt::format("cannot copy {}: it is not a file", path.string()));
    }
    files.push_back(path.lexically_relative(home));
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

void copy_saved_model_files(const Input& source, const fs::path& folder, bool graph_changed,
                            Output& output) {
  try {
    const fs::path graph = fs::absolute(source.path());
    const fs::path home = fs::canonical(graph.parent_path());
    if (fs::exists(folder) && fs::equivalent(folder, home)) return;
    const fs::path destination = fs::exists(folder) ? fs::canonical(folder) : fs::path();
    for (const fs::path& file : list_files(home, fs::canonical(graph).parent_path(), destination)) {
      // The fingerprint is a checksum of the graph, and is optional.
      const bool is_stale = file == "saved_model.pb" || file == "saved_model.pbtxt" ||
                            file == graph.filename() || (graph_changed && file == "fingerprint.pb");
      if (is_stale) continue;
      if (!destination.empty() &&
          !is_within(destination, fs::weakly_canonical((destination / file).parent_path()))) {
        throw Error(fmt::format("cannot write {}: a link leads out of the model's folder",
                                (folder / file).string()));
      }
      const auto input = Input::open(home / file);
      output.companion(folder / file).copy(*input, input->bytes());
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot copy {}: {}", error.path1().string(), error.code().message()));
  }
}

}  // namespace regraft::tf
