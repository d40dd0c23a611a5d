#include "formats/tf/read/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "engine/support/source.h"
#include "formats/tf/dialect.h"
#include "formats/tf/proto/messages.h"
#include "formats/tf/proto/text.h"
#include "formats/tf/read/body_reader.h"
#include "formats/tf/signature.h"

namespace regraft::tf {
namespace {

List node_names_in(const std::vector<std::string_view>& tensors) {
  List names;
  for (const std::string_view tensor : tensors) names.emplace_back(node_name_in(tensor));
  return names;
}

class Reader {
 public:
  Reader(Graph& graph, Model& model, const ReadOptions& options)
      : graph_(graph), editor_(graph), model_(model), options_(options) {}

  void read() {
    check_message_size(model_.bytes.size());
    switch (model_.container) {
      case Container::GraphDef: read_graph_def(model_.bytes, {}); break;
      case Container::MetaGraphDef: read_meta_graph(model_.bytes); break;
      case Container::SavedModel:
        for (const std::string_view meta : find_all_bytes(model_.bytes, saved_model::kMetaGraphs)) {
          read_meta_graph(meta);
        }
    }
    if (model_.bodies.empty()) throw Error("the SavedModel holds no graph");
    check_kept();
    for (const std::string& tensor : options_.keep) model_.kept.emplace_back(node_name_in(tensor));
  }

 private:
  void read_meta_graph(std::string_view message) {
    const std::vector<std::string_view> graphs = find_all_bytes(message, meta_graph::kGraph);
    if (graphs.size() != 1) {
      throw Error(fmt::format("a MetaGraphDef must hold one graph_def, not {}", graphs.size()));
    }
    const Wrapper wrapper = read_wrapper(message);
    for (const std::string_view op_def : wrapper.op_defs) {
      OpInfo op = decode_op_def(graph_, op_def);
      const Symbol name = op.name;
      model_.described_ops.emplace(name, std::move(op));
    }
    for (const auto& [fed, fetched] : wrapper.signatures) {
      model_.signatures.emplace_back(List{node_names_in(fed), node_names_in(fetched)});
    }
    read_graph_def(graphs.front(), wrapper);
  }

  void read_graph_def(std::string_view message, const Wrapper& wrapper) {
    std::vector<std::string_view> functions;
    std::uint64_t producer = 0;
    for (const Field& field : Fields(message)) {
      if (field.tag() <= graph_def::kLibrary && field.wire() != Wire::Delimited) {
        throw Error("this is not a GraphDef");
      }
      if (field.is(graph_def::kVersions)) {
        producer = find_integer(field.bytes(), version_def::kProducer);
      } else if (field.is(graph_def::kLibrary)) {
        std::ranges::copy(find_all_bytes(field.bytes(), library::kFunction),
                          std::back_inserter(functions));
      }
    }

    const std::size_t first = model_.bodies.size();
    model_.bodies.push_back(
        {.region = editor_.add_region(""), .bytes = message, .producer = producer});
    Library library;
    for (const std::string_view function : functions) declare(function, producer, library);

    BodyReader(graph_, model_, model_.bodies[first], library).read_graph(wrapper, options_.keep);
    model_.bodies[first].resizes_variables = resizes_variables(model_.bodies[first]);
    for (Body& body : std::span(model_.bodies).subspan(first + 1)) {
      try {
        BodyReader(graph_, model_, body, library).read_function(wrapper);
      } catch (const Error& error) {
        throw Error(fmt::format("in function '{}': {}", graph_.name(body.region), error.what()));
      }
    }
  }

  bool resizes_variables(const Body& body) const {
    const Symbol assign("Assign");
    const Symbol validate_shape("validate_shape");
    for (const NodeId node : body.nodes) {
      if (graph_.op(node) == assign && graph_.attribute(node, validate_shape) == Datum(false)) {
        return true;
      }
    }
    return false;
  }

  void declare(std::string_view function, std::uint64_t producer, Library& library) {
    OpInfo signature = decode_op_def(graph_, find_bytes(function, function_def::kSignature));
    const Symbol name = signature.name;
    if (name.empty()) throw Error("a function of the library has no name");
    const RegionId region = editor_.add_region(name.str());
    model_.bodies.push_back(
        {.region = region, .bytes = function, .is_function = true, .producer = producer});
    library.emplace(name.str(), region);
    if (model_.functions.emplace(name, std::move(signature)).second)
      editor_.declare_function(region);
  }

  void check_kept() const {
    if (options_.keep.empty()) return;
    std::vector<std::string_view> names;
    for (const Body& body : model_.bodies) {
      if (body.is_function) continue;
      for (const NodeId node : body.nodes) names.push_back(graph_.name(node));
    }
    std::ranges::sort(names);
    for (const std::string& tensor : options_.keep) {
      const std::string_view name = node_name_in(tensor);
      if (std::ranges::binary_search(names, name)) continue;
      throw Error(fmt::format("there is no node '{}' to keep{}", name, suggest(name, names)));
    }
  }

  Graph& graph_;
  GraphEditor editor_;
  Model& model_;
  const ReadOptions& options_;
};

}  // namespace

std::unique_ptr<Graph> read_model(std::shared_ptr<const Input> input, Container container,
                                  bool is_text, const ReadOptions& options) {
  auto dialect = std::make_unique<TfDialect>();
  Model& model = dialect->model();
  if (is_text) model.converted = parse_text(*input, container);
  model.bytes = is_text ? model.converted : input->bytes();
  model.input = std::move(input);
  model.container = container;

  auto graph = std::make_unique<Graph>(std::move(dialect), options.ops);
  try {
    Reader(*graph, model, options).read();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", model.input->name(), error.what()));
  }
  return graph;
}

std::unique_ptr<Graph> create_model(const ReadOptions& options) {
  // That of the release which the op table describes.
  constexpr std::int32_t kProducer = 2129;
  auto dialect = std::make_unique<TfDialect>();
  Model& model = dialect->model();
  std::string versions;
  protozero::pbf_writer(versions).add_int32(version_def::kProducer, kProducer);
  protozero::pbf_writer(model.converted).add_message(graph_def::kVersions, versions);
  model.bytes = model.converted;

  auto graph = std::make_unique<Graph>(std::move(dialect), options.ops);
  model.bodies.push_back(
      {.region = GraphEditor(*graph).add_region(""), .bytes = model.bytes, .producer = kProducer});
  return graph;
}

}  // namespace regraft::tf
