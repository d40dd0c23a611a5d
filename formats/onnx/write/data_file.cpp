#include "formats/onnx/write/data_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "formats/io/staged_file.h"
#include "formats/onnx/model.h"
#include "formats/onnx/proto/schema.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::onnx {
namespace {

namespace fs = std::filesystem;
using Paths = std::set<fs::path>;

constexpr std::string_view kExtension = ".data";

fs::path data_path(fs::path model, int number) {
  return model += number == 0 ? std::string(kExtension) : fmt::format(".{}{}", number, kExtension);
}

bool is_data_path(const fs::path& model, const fs::path& path) {
  if (path.extension() != kExtension) return false;
  const fs::path stem = path.parent_path() / path.stem();
  const std::string number = stem.extension().string();
  return stem == model || (path.parent_path() / stem.stem() == model &&
                           number.find_first_not_of(".0123456789") == std::string::npos);
}

bool is_taken(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

void add_locations(Holder holder, std::string_view message, std::size_t depth,
                   std::set<std::string_view>& locations) {
  // A subgraph lies three messages deep: in a node, an attribute and a graph.
  if (depth > 4 * limits::kNesting) return;
  for (const Field& field : Fields(message)) {
    if (holder == Holder::Tensor && field.tag() == TensorField::ExternalData) {
      const auto [key, value] = MapEntry(field.bytes());
      if (key == "location") locations.insert(value);
    } else if (const auto inner = inner_holder(holder, field.tag())) {
      add_locations(*inner, field.bytes(), depth + 1, locations);
    }
  }
}

/// The files that a model names, with their links resolved. Throws `Error` if it cannot be read.
Paths data_files_of(const fs::path& model) {
  const auto input = Input::open(model);
  std::set<std::string_view> locations;
  try {
    add_locations(Holder::Model, input->bytes(), 0, locations);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a damaged model names what it names.
  }
  Paths files;
  for (const std::string_view location : locations) {
    std::error_code ignored;
    files.insert(fs::weakly_canonical(model.parent_path() / location, ignored));
  }
  input->verify();
  return files;
}

/// A copy may have any name, but it starts with the tag of the IR version.
bool may_be_model(const fs::path& path) {
  constexpr int kVersionTag = 0x08;
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  return path.extension() == ".onnx" || std::ifstream(path, std::ios::binary).get() == kVersionTag;
}

/// Those of `files` that neither `input` nor any model in `folder` reads. None if in doubt.
Paths unread(Paths files, const fs::path& folder, const fs::path& input) try {
  const auto spare_those_of = [&](const fs::path& model) {
    if (files.empty() || files.contains(model) || !may_be_model(model)) return;
    for (const fs::path& file : data_files_of(model)) files.erase(file);
  };
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) spare_those_of(entry);
  std::error_code ignored;
  if (!fs::equivalent(input.parent_path(), folder, ignored)) spare_those_of(input);
  return files;
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace

bool keeps_data_files(const Model& model, const Output& output) {
  const fs::path& input = model.input->path();
  if (input.empty() || input.filename() != output.path().filename()) return false;
  std::error_code missing;
  return fs::equivalent(input.parent_path(), fs::absolute(output.path()).parent_path(), missing) &&
         std::ranges::all_of(model.input->parts(), &FileStamp::is_current);
}

DataFile choose_data_file(Output& output) {
  if (std::error_code missing; fs::is_directory(output.target(), missing)) {
    throw Error(fmt::format("cannot write {}: it is a folder", output.path().string()));
  }
  output.keep_to_its_folder();
  output.lock();
  const fs::path& model = output.target().empty() ? output.path() : output.target();
  int number = 0;
  while (is_taken(data_path(model, number))) ++number;
  return {data_path(model, number).filename().string()};
}

void retire_data_files(const Model& model, Output& output) {
  if (output.target().empty()) return;
  if (!model.external.empty()) {
    output.keep_to_its_folder();
  } else if (!is_taken(data_path(output.target(), 0)) && !is_taken(data_path(output.target(), 1))) {
    return;  // Most outputs have no data file, and need not pay for reading the old model.
  }
  output.lock();
  const fs::path target = output.target();
  std::error_code ignored;
  if (fs::is_symlink(target, ignored) || !fs::is_regular_file(target, ignored)) return;

  Paths files;
  try {
    files = data_files_of(target);
  } catch (const Error&) {
    return;  // A file may be replaced without being readable.
  }
  for (const fs::path& file : files) output.claim(file);
  std::erase_if(files, [&](const fs::path& file) {
    return !is_data_path(target, file) || !was_companion(file);
  });
  if (files.empty()) return;
  output.after_commit([&model, target, files] {
    for (const fs::path& file : unread(files, target.parent_path(), model.input->path())) {
      // The output is whole by now, so a file that will not go is no reason to report a failure.
      std::error_code stays;
      if (model.external.keep_open(file)) fs::remove(file, stays);
    }
  });
}

}  // namespace regraft::onnx
