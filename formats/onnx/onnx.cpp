#include "formats/onnx/onnx.h"

#include "formats/onnx/interface/interface.h"
#include "formats/onnx/read/reader.h"
#include "formats/onnx/text/parser.h"
#include "formats/onnx/write/writer.h"

namespace regraft::onnx {
namespace {

std::unique_ptr<Graph> read_text(std::shared_ptr<const Input> input, const ReadOptions& options) {
  std::string model = text::parse_model(input->name(), input->text());
  input = Input::from_memory(input->name(), std::move(model));
  return read(std::move(input), options);
}

}  // namespace

std::vector<Format> formats() {
  return {
      {"onnx", "onnx", {".onnx"}, read, write, create, edit_interface},
      {"onnxtxt", "onnx", {".onnxtxt"}, read_text, nullptr, nullptr, edit_interface},
  };
}

}  // namespace regraft::onnx
