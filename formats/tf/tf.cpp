// Tells from names and first bytes which message a file holds, or should hold.

#include "formats/tf/tf.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "formats/tf/interface.h"
#include "formats/tf/proto/text.h"
#include "formats/tf/read/reader.h"
#include "formats/tf/saved_model.h"
#include "formats/tf/write/writer.h"

namespace regraft::tf {
namespace {

namespace fs = std::filesystem;

std::string lower_case(const fs::path& path) { return boost::to_lower_copy(path.string()); }

/// As in "saved_model.pb", "m.meta" and "m.meta.pbtxt".
Container container_named(const fs::path& path) {
  const std::string stem = lower_case(path.stem());
  if (stem.ends_with("saved_model")) return Container::SavedModel;
  const bool is_meta = stem.ends_with(".meta") || lower_case(path.extension()) == ".meta";
  return is_meta ? Container::MetaGraphDef : Container::GraphDef;
}

Container binary_container(const Input& input) {
  // The tags of a SavedModel's version and of a GraphDef's node, which come first.
  constexpr char kVersionTag = 0x08;
  constexpr char kNodeTag = 0x0a;
  if (input.bytes().starts_with(kVersionTag)) return Container::SavedModel;
  const Container named = container_named(input.path());
  const bool is_misnamed = named == Container::SavedModel && input.bytes().starts_with(kNodeTag);
  return is_misnamed ? Container::GraphDef : named;
}

std::unique_ptr<Graph> read_with_parts(std::shared_ptr<const Input> input, Container container,
                                       bool is_text, const ReadOptions& options) {
  if (container == Container::SavedModel) find_saved_model_parts(*input);
  return read_model(std::move(input), container, is_text, options);
}

std::unique_ptr<Graph> read_binary(std::shared_ptr<const Input> input, const ReadOptions& options) {
  const Container container = binary_container(*input);
  return read_with_parts(std::move(input), container, false, options);
}

std::unique_ptr<Graph> read_text(std::shared_ptr<const Input> input, const ReadOptions& options) {
  const Container container = text_container(input->text());
  return read_with_parts(std::move(input), container, true, options);
}

std::unique_ptr<Graph> read_meta(std::shared_ptr<const Input> input, const ReadOptions& options) {
  return read_model(std::move(input), Container::MetaGraphDef, false, options);
}

std::unique_ptr<Graph> read_saved_model(std::shared_ptr<const Input> input,
                                        const ReadOptions& options) {
  const bool is_text = lower_case(input->path().extension()) == ".pbtxt";
  return read_with_parts(std::move(input), Container::SavedModel, is_text, options);
}

void write_message(const Graph& graph, Container container, bool as_text, Output& output) {
  const Model& model = model_of(graph);
  write_model(graph, container, as_text, output);
  const bool is_exact_copy =
      model.input && graph.revision() == 0 && container == model.container && !as_text;
  drop_stale_fingerprint(is_exact_copy ? model.input.get() : nullptr, output);
}

/// The output's name says which message it gets, unless the input's name did not say either.
void write_file(const Graph& graph, bool as_text, Output& output) {
  const Model& model = model_of(graph);
  const Container named = container_named(output.path());
  const bool names_tell =
      model.input && !output.path().empty() &&
      (named != Container::GraphDef || container_named(model.input->path()) == model.container);
  write_message(graph, names_tell ? std::min(named, model.container) : model.container, as_text,
                output);
}

void write_binary(const Graph& graph, Output& output) { write_file(graph, false, output); }
void write_text(const Graph& graph, Output& output) { write_file(graph, true, output); }
void write_meta(const Graph& graph, Output& output) {
  write_message(graph, Container::MetaGraphDef, false, output);
}

void write_saved_model(const Graph& graph, Output& output) {
  const fs::path& path = output.path();
  const std::string extension = lower_case(path.extension());
  const bool is_folder = !path.empty() && extension != ".pb" && extension != ".pbtxt";
  if (!is_folder) return write_message(graph, Container::SavedModel, extension == ".pbtxt", output);

  output.lock();
  write_model(graph, Container::SavedModel, false, output.companion(path / "saved_model.pb"));
  complete_saved_model(*model_of(graph).input, graph.revision() != 0, output);
}

std::unique_ptr<Graph> create(const ReadOptions& options, std::optional<int> /*opset*/) {
  return create_model(options);
}

}  // namespace

std::vector<Format> formats() {
  return {
      {"pb", "tf", {".pb"}, read_binary, write_binary, create, edit_interface},
      {"pbtxt", "tf", {".pbtxt"}, read_text, write_text, create, edit_interface},
      {"meta", "tf", {".meta"}, read_meta, write_meta, create, edit_interface},
      {"savedmodel", "tf", {}, read_saved_model, write_saved_model, create, edit_interface},
  };
}

}  // namespace regraft::tf
