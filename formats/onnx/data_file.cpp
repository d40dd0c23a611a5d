#include "formats/onnx/data_file.h"

#include <fmt/core.h>

#include "formats/onnx/model.h"
#include "formats/onnx/tensors.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

namespace fs = std::filesystem;

/// The data files of whatever lies at `path`.
ExternalData data_of(const fs::path& path) {
  ExternalData data(path);
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) return data;
  try {
    locate_tensors(Holder::Model, Input::open(path)->bytes(), data);
  } catch (const Error&) {
    // What is no whole model now cannot be kept whole, and may be overwritten like any file.
    return ExternalData(path);
  }
  return data;
}

}  // namespace

DataFile choose_data_file(const Model& model, const fs::path& output) {
  const ExternalData old_data = data_of(output);
  DataFile chosen;
  for (int number = 0;; ++number) {
    fs::path path = output;
    path += number == 0 ? ".data" : fmt::format(".{}.data", number);
    std::error_code missing;
    const bool is_off_limits = fs::is_symlink(path, missing) || model.external.reads(path) ||
                               fs::equivalent(path, model.input->path(), missing);
    if (is_off_limits) continue;
    if (old_data.reads(path)) {
      chosen.superseded.push_back(path);
    } else if (chosen.name.empty()) {
      chosen.name = path.filename().string();
    } else {
      return chosen;
    }
  }
}

}  // namespace regraft::onnx
