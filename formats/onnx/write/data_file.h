// Names the file that takes an output's external tensors, and clears away those that it replaces.
#pragma once

#include <filesystem>
#include <string>

#include "formats/io/output.h"

namespace regraft::onnx {

struct Model;

struct DataFile {
  /// `<output>.data`, or else `<output>.1.data` and so on.
  std::string name;
};

/// Whether the model is written over itself, and can go on using the data files that it has.
bool keeps_data_files(const Model& model, const Output& output);

/// A name beside `output` that nothing has, so that one rename replaces the old model and its
/// weights together. The name stays free until the output is committed.
DataFile choose_data_file(Output& output);

/// Once `output` is committed, removes the data files that were written for the model which it
/// replaces, unless some model beside it still reads them. Call it before the others.
void retire_data_files(const Model& model, Output& output);

}  // namespace regraft::onnx
