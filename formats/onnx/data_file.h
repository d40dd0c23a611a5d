// Names the file that takes an output's external tensors.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace regraft::onnx {

struct Model;

struct DataFile {
  /// `<output>.data`, or else `<output>.1.data` and so on.
  std::string name;
  /// The files of such names that only the model now at the output's path needs.
  std::vector<std::filesystem::path> superseded;
};

/// A name beside `output` that neither `model` nor the model now at that path reads, so that one
/// rename replaces the old model and its weights together.
DataFile choose_data_file(const Model& model, const std::filesystem::path& output);

}  // namespace regraft::onnx
