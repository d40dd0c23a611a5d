#include "formats/onnx/read/reader.h"

#include <fmt/core.h>

#include <exception>

#include "engine/graph/graph_editor.h"
#include "formats/onnx/dialect.h"
#include "formats/onnx/proto/tensors.h"
#include "formats/onnx/read/body_reader.h"
#include "formats/onnx/read/unused_functions.h"

namespace regraft::onnx {
namespace {

/// The fields of a `ModelProto` that hold graphs.
struct Parts {
  std::optional<std::string_view> graph;
  std::vector<std::string_view> functions;
  std::vector<std::string_view> training;
};

Parts read_header(Model& model) {
  const std::string_view bytes = model.input->bytes();
  if (bytes.empty()) throw Error("the file is empty");
  if (is_lfs_pointer(bytes)) {
    throw Error("the file is a Git LFS pointer; fetch the model with `git lfs pull`");
  }
  Parts parts;
  for (const Field& field : Fields(bytes)) {
    switch (field.tag()) {
      case ModelField::IrVersion: model.ir_version = field.integer(); break;
      case ModelField::OpsetImport: add_import(model.opsets, field.bytes()); break;
      case ModelField::Function: parts.functions.push_back(field.bytes()); break;
      case ModelField::TrainingInfo: parts.training.push_back(field.bytes()); break;
      case ModelField::Graph:
        if (parts.graph) throw Error("the file holds more than one model");
        parts.graph = field.bytes();
        break;
      default: break;
    }
  }
  if (!parts.graph) throw Error("the file is cut off, or is not an ONNX model: it has no graph");
  if (model.opsets.empty()) {
    // Imports came with IR version 3, and are written after the graph.
    if (model.ir_version >= 3) throw Error("the file is cut off, or the model imports no opset");
    model.opsets[""] = 1;
  }
  return parts;
}

/// Adds the names that a training graph reads, at any depth.
void add_read_names(Holder holder, std::string_view message, std::vector<std::string_view>& names) {
  for (const Field& field : Fields(message)) {
    if (holder == Holder::Node && field.tag() == NodeField::Input) {
      names.push_back(field.bytes());
    } else if (const auto inner = inner_holder(holder, field.tag())) {
      add_read_names(*inner, field.bytes(), names);
    }
  }
}

/// Training continues the main graph by name, and assigns to its initializers.
void add_training_names(std::string_view training_proto, OutsideUses& uses) {
  add_read_names(Holder::Training, training_proto, uses.read);
  for (const Field& field : Fields(training_proto)) {
    if (field.tag() == TrainingField::InitialBinding ||
        field.tag() == TrainingField::UpdateBinding) {
      const MapEntry binding(field.bytes());
      uses.assigned.insert(binding.key);
      uses.read.push_back(binding.value);
    }
  }
}

RegionId declare_function(Graph& graph, Model& model, std::string_view function_proto,
                          bool is_opaque) {
  Body body{.source = function_proto, .is_function = true, .is_opaque = is_opaque};
  OpName name;
  for (const Field& field : Fields(function_proto)) {
    switch (field.tag()) {
      case FunctionField::Name: name.type = field.bytes(); break;
      case FunctionField::Domain: name.domain = field.bytes(); break;
      case FunctionField::Overload: name.overload = field.bytes(); break;
      case FunctionField::OpsetImport: add_import(body.opsets, field.bytes()); break;
      case FunctionField::AttributeDefault:
        locate_tensors(Holder::Attribute, field.bytes(), model.external);
        model.has_opaque_graphs |= !find_bytes(field.bytes(), AttributeField::Graph).empty();
        break;
      default: break;
    }
  }
  const std::string_view symbol = name.symbol().str();
  GraphEditor editor(graph);
  const RegionId region = editor.add_region(symbol);
  if (is_opaque) {
    locate_tensors(Holder::Function, function_proto, model.external);
    editor.set_results(region, {});
    model.has_opaque_graphs = true;
  } else {
    // Of two functions with one name, runtimes call the later.
    editor.declare_function(region);
  }
  model.bodies.push_back(std::move(body));
  return region;
}

void note_untabled_domains(Model& model) {
  const auto note = [&](const Opsets& imports) {
    for (const auto& [domain, version] : imports) {
      if (is_beyond_table(domain, version)) model.untabled_domains.insert(domain);
    }
  };
  note(model.opsets);
  for (const Body& body : model.bodies) note(body.opsets);
}

/// Gives what `read_bodies` does. `opaque` is empty, or has an entry for each function.
std::exception_ptr read_model(Graph& graph, Model& model, const ReadOptions& options,
                              const std::vector<bool>& opaque) {
  const Parts parts = read_header(model);
  model.has_opaque_graphs = !parts.training.empty();
  OutsideUses uses{.kept = options.keep};
  for (const std::string_view training : parts.training) {
    // This also bounds the depth of the walk for names.
    locate_tensors(Holder::Training, training, model.external);
    add_training_names(training, uses);
  }
  add_graph(graph, model, *parts.graph);
  for (const std::string_view function : parts.functions) {
    const bool is_opaque = !opaque.empty() && opaque[model.functions.size()];
    model.functions.push_back(declare_function(graph, model, function, is_opaque));
  }
  note_untabled_domains(model);
  return read_bodies(graph, model, uses);
}

/// If a function is malformed, the model is read again without those that are unused.
std::unique_ptr<Graph> read_graph(const std::shared_ptr<const Input>& input,
                                  const ReadOptions& options, const std::vector<bool>& opaque) {
  auto dialect = std::make_unique<OnnxDialect>(input);
  Model& model = dialect->model();
  auto graph = std::make_unique<Graph>(std::move(dialect), options.ops);
  const std::exception_ptr fault = read_model(*graph, model, options, opaque);
  if (opaque.empty() && !model.functions.empty()) {
    const FunctionUses uses = find_function_uses(*graph, model);
    if (fault || uses.has_unused_recursion) {
      graph.reset();
      return read_graph(input, options, uses.is_unused);
    }
  }
  if (fault) std::rethrow_exception(fault);
  return graph;
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): `Format::read` gives the signature
std::unique_ptr<Graph> read(std::shared_ptr<const Input> input, const ReadOptions& options) try {
  return read_graph(input, options, {});
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", input->name(), error.what()));
}

std::unique_ptr<Graph> create(const ReadOptions& options, std::optional<int> opset) {
  if (opset && (*opset < 1 || *opset > kNewestOpset)) {
    throw Error(fmt::format("ONNX has opsets 1 to {}, not {}", kNewestOpset, *opset));
  }
  constexpr std::string_view kName = "test";
  Message header;
  header.add_integer(ModelField::IrVersion, ir_version_for(opset.value_or(kDefaultOpset)));
  header.add_message(ModelField::Graph, with_string({}, GraphField::Name, kName));
  if (opset) header.add_message(ModelField::OpsetImport, encode_import("", *opset));

  auto dialect = std::make_unique<OnnxDialect>(Input::from_memory("test", header.str()));
  Model& model = dialect->model();
  model.is_blank = true;
  model.ir_version = ir_version_for(opset.value_or(kDefaultOpset));
  if (opset) model.opsets[""] = *opset;
  auto graph = std::make_unique<Graph>(std::move(dialect), options.ops);
  add_graph(*graph, model, find_bytes(model.input->bytes(), ModelField::Graph));
  return graph;
}

}  // namespace regraft::onnx
