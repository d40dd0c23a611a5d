#include "formats/tf/saved_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <set>
#include <vector>

#include "formats/io/paths.h"
#include "formats/io/staged_file.h"
#include "regraft/error.h"

namespace regraft::tf {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGraph = "saved_model.pb";
constexpr std::string_view kTextGraph = "saved_model.pbtxt";
/// A checksum of the graph, which is optional.
constexpr std::string_view kFingerprint = "fingerprint.pb";
constexpr std::string_view kKerasMetadata = "keras_metadata.pb";
constexpr auto kFolders =
    std::to_array<std::string_view>({"variables", "assets", "assets.extra", "debug"});

bool is_graph(const fs::path& path) { return boost::iequals(path.stem().native(), "saved_model"); }
bool is_text(const fs::path& path) { return boost::iequals(path.extension().native(), ".pbtxt"); }

bool is_in_models_folder(const fs::path& file) {
  return std::ranges::count(kFolders, file.begin()->native()) > 0;
}

/// Whether a file, relative to the model's folder, is one of those that go with its graph.
bool is_part(const fs::path& file) {
  return file == kFingerprint || file == kKerasMetadata || is_in_models_folder(file);
}

bool has_same_bytes(const fs::path& path, const Input& input) {
  std::error_code missing;
  return fs::file_size(path, missing) == input.bytes().size() &&
         Input::open(path)->bytes() == input.bytes();
}

/// The model's files, relative to `home`. A link may also lead to where the graph's own link does,
/// as in a download cache.
std::vector<fs::path> list_files(const fs::path& home, const fs::path& store,
                                 const fs::path& destination) {
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(home); entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path == destination || is_temporary(path)) {
      entry.disable_recursion_pending();
      continue;
    }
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

/// The files of the model in `folder` that no other model has a use for, relative to it. All else
/// there is taken to be the user's. Empty if it holds no model.
std::set<fs::path> files_of_old_model(const fs::path& folder) {
  const fs::path graph = folder / (fs::exists(folder / kGraph) ? kGraph : kTextGraph);
  if (!fs::is_regular_file(graph)) return {};
  std::set<fs::path> files = {kGraph, kTextGraph, kFingerprint, kKerasMetadata};
  const auto add_from = [&](std::string_view name, const auto& is_models) {
    if (!fs::is_directory(fs::symlink_status(folder / name))) return;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / name)) {
      const fs::path file = entry.path().filename();
      if (is_models(file.native())) files.insert(name / file);
    }
  };
  add_from("variables", [](std::string_view name) {
    return name == "variables.index" || name.starts_with("variables.data-");
  });
  add_from("debug", [](std::string_view name) { return name == "saved_model_debug_info.pb"; });

  // An asset is the model's if an `AssetFileDef` names it, and those also lie within opaque `Any`s.
  std::shared_ptr<const Input> input;
  add_from("assets", [&](std::string_view name) {
    if (!input) input = Input::open(graph);
    constexpr char kFilenameTag = 0x12;
    const std::string field =
        is_text(graph) ? fmt::format("\"{}\"", name)
                       : fmt::format("{}{}{}", kFilenameTag, static_cast<char>(name.size()), name);
    return input->bytes().find(field) != std::string_view::npos;
  });
  return files;
}

/// Copies one model's files into a folder that may hold another.
class Copier {
 public:
  explicit Copier(Output& output) : output_(output), stale_(files_of_old_model(output.target())) {}

  void copy_from(const fs::path& graph, bool keeps_fingerprint) {
    const fs::path home = fs::canonical(graph.parent_path());
    const fs::path store = fs::weakly_canonical(graph).parent_path();
    const auto is_output = [&](std::string_view name) {
      return is_within(home / name, output_.target());
    };
    if (std::ranges::any_of(kFolders, is_output)) {
      throw Error(
          fmt::format("cannot write {}: it is a part of the input", output_.path().string()));
    }
    for (const fs::path& file : list_files(home, store, output_.target())) {
      const bool is_left_out = file == kGraph || file == kTextGraph || file == graph.filename() ||
                               (file == kFingerprint && !keeps_fingerprint);
      // The input may hold the report of the run that wrote it, which gives way to this run's.
      const bool gives_way = !is_part(file) && output_.is_reserved(output_.path() / file);
      if (!is_left_out && !gives_way) copy(*Input::open(home / file), file);
    }
    // A fingerprint may have outlived its graph.
    if (stale_.empty()) return output_.remove(output_.path() / kFingerprint);
    // The old graph goes first, so that it never meets new variables.
    output_.remove(output_.path() / kGraph);
    stale_.erase(kGraph);
    for (const fs::path& file : stale_) output_.remove(output_.path() / file);
    output_.replace_at_once();
  }

 private:
  void copy(const Input& input, const fs::path& file) {
    const fs::path path = output_.path() / file;
    if (!is_within(output_.target(),
                   fs::weakly_canonical((output_.target() / file).parent_path()))) {
      throw Error(
          fmt::format("cannot write {}: a link leads out of the model's folder", path.string()));
    }
    const bool is_old_models =
        stale_.erase(file) > 0 || (!stale_.empty() && is_in_models_folder(file));
    if (!is_old_models && fs::is_regular_file(path) && !was_companion(path) &&
        !has_same_bytes(path, input)) {
      throw Error(fmt::format("cannot write {}: a file that is no part of a model is in the way",
                              path.string()));
    }
    output_.companion(path).copy(input, input.bytes());
    input.verify();
  }

  Output& output_;
  std::set<fs::path> stale_;
};

}  // namespace

void find_saved_model_parts(const Input& source) {
  if (!is_graph(source.path())) return;
  const fs::path home = source.path().parent_path();
  const auto add = [&](const fs::path& path) {
    std::error_code missing;
    if (fs::is_regular_file(path, missing)) source.add_part(FileStamp::of(path));
  };
  add(home / kFingerprint);
  add(home / kKerasMetadata);
  for (const std::string_view folder : kFolders) {
    // What cannot be listed is an error only once it has to be copied.
    std::error_code error;
    for (auto entry = fs::recursive_directory_iterator(home / folder, error);
         !error && entry != fs::end(entry); entry.increment(error)) {
      if (!is_temporary(entry->path())) add(entry->path());
    }
  }
}

void complete_saved_model(const Input& source, bool graph_changed, Output& output) try {
  const fs::path& folder = output.path();
  const fs::path& graph = source.path();
  const bool is_exact_copy = !graph_changed && !is_text(graph);
  const bool is_in_place =
      is_graph(graph) && fs::exists(folder) && fs::equivalent(folder, graph.parent_path());
  if (is_graph(graph) && !is_in_place) {
    Copier(output).copy_from(graph, is_exact_copy);
  } else {
    // Only the graph is new, and the variables that are there serve it.
    if (!is_in_place || !is_exact_copy) output.remove(folder / kFingerprint);
    if (!is_in_place || graph_changed) output.remove(folder / kTextGraph);
    output.replace_at_once();
  }
  for (const FileStamp& part : source.parts()) {
    // An earlier write in place may have removed the fingerprint.
    if (part.path.filename() != kFingerprint && !part.is_current()) part.fail();
  }
} catch (const fs::filesystem_error& error) {
  throw Error(fmt::format("cannot copy {}: {}", error.path1().string(), error.code().message()));
}

void drop_stale_fingerprint(const Input* original, Output& output) {
  if (output.target().empty()) return;
  for (const fs::path& graph : std::set{output.path(), output.target()}) {
    const fs::path fingerprint = graph.parent_path() / kFingerprint;
    std::error_code missing;
    // TensorFlow reads the text only if there is no binary graph.
    const bool is_read =
        graph.filename() == kGraph ||
        (graph.filename() == kTextGraph && !fs::exists(graph.parent_path() / kGraph, missing));
    if (!is_read || !fs::exists(fingerprint, missing)) continue;
    if (original == nullptr || !has_same_bytes(graph, *original)) output.remove(fingerprint);
  }
}

}  // namespace regraft::tf
