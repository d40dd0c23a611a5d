#include "formats/tf/write/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "formats/tf/proto/text.h"
#include "formats/tf/signature.h"
#include "formats/tf/write/body_writer.h"
#include "formats/tf/write/new_functions.h"

namespace regraft::tf {
namespace {

/// Walks the source as the reader did, and so meets the bodies in their order.
class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph), model_(model_of(graph)) {}

  Message write(Container wanted) {
    std::string_view message = model_.bytes;
    if (wanted > model_.container) {
      throw Error(fmt::format("a {} lacks what a {} needs; write it as a .pb or a .pbtxt",
                              message_name(model_.container), message_name(wanted)));
    }
    if (wanted == Container::SavedModel) {
      return rewrite(message, saved_model::kMetaGraphs, &Writer::write_meta_graph);
    }
    if (model_.container == Container::SavedModel) {
      const auto graphs = find_all_bytes(message, saved_model::kMetaGraphs);
      if (graphs.size() != 1) {
        throw Error(fmt::format("the SavedModel holds {} graphs, and a {} only one", graphs.size(),
                                message_name(wanted)));
      }
      message = graphs.front();
    }
    return wanted == Container::MetaGraphDef ? write_meta_graph(message)
                                             : write_graph(model_.bodies.front().bytes);
  }

 private:
  /// Copies a message, passing each field of that number through `write_part`.
  Message rewrite(std::string_view message, Tag number,
                  Message (Writer::*write_part)(std::string_view)) {
    Message result;
    for (const Field& field : Fields(message)) {
      if (field.is(number)) {
        result.add_message(number, (this->*write_part)(field.bytes()));
      } else {
        result.add_field(field);
      }
    }
    return result;
  }

  Message write_meta_graph(std::string_view message) {
    return rewrite(message, meta_graph::kGraph, &Writer::write_graph);
  }

  Message write_graph(std::string_view message) {
    const Body& body = model_.bodies[next_body_++];
    const auto is_graph = [](const Body& other) { return !other.is_function; };
    const auto first = model_.bodies.begin() + next_body_;
    const auto last = std::find_if(first, model_.bodies.end(), is_graph);
    Message additions = encode_new_functions(graph_, {first - 1, last});
    Message result;
    std::optional<BodyWriter> nodes;
    if (!model_.input || is_changed(body)) nodes.emplace(graph_, body);
    for (const Field& field : Fields(message)) {
      if (field.is(graph_def::kNode) && nodes) {
        nodes->write_next(field, result);
      } else if (field.is(graph_def::kLibrary)) {
        Message functions = write_library(field.bytes());
        functions.append(std::exchange(additions, {}));
        result.add_message(field.tag(), std::move(functions));
      } else {
        result.add_field(field);
      }
    }
    if (nodes) nodes->write_remaining(result);
    if (additions.size() > 0) result.add_message(graph_def::kLibrary, std::move(additions));
    return result;
  }

  Message write_library(std::string_view message) {
    Message result;
    for (const Field& field : Fields(message)) {
      if (!field.is(library::kFunction)) {
        result.add_field(field);
      } else if (const Body& body = model_.bodies[next_body_++]; graph_.is_live(body.region)) {
        result.add_message(field.tag(), write_function(body, field.bytes()));
      }
    }
    return result;
  }

  Message write_function(const Body& body, std::string_view message) {
    Message result;
    if (!is_changed(body)) {
      result.add_fields(message);
      return result;
    }
    BodyWriter nodes(graph_, body);
    for (const Field& field : Fields(message)) {
      if (field.is(function_def::kNode)) {
        nodes.write_next(field, result);
      } else if (!field.is(function_def::kRet)) {
        result.add_field(field);
      }
    }
    nodes.write_remaining(result);

    const OpInfo signature = decode_op_def(graph_, find_bytes(message, function_def::kSignature));
    std::map<std::string_view, ValueId> returned;
    for (std::size_t i = 0; i < signature.outputs.size(); ++i) {
      returned[signature.outputs[i].name.str()] = graph_.operand(graph_.result(body.region), i);
    }
    for (const auto& [name, value] : returned) {
      Message entry;
      entry.add_string(MapEntry::kKey, name);
      entry.add_string(MapEntry::kValue, nodes.spell(value));
      result.add_message(function_def::kRet, std::move(entry));
    }
    return result;
  }

  bool is_changed(const Body& body) const {
    return graph_.is_live(body.region) && GraphInternals(graph_).is_changed(body.region);
  }

  const Graph& graph_;
  const Model& model_;
  std::size_t next_body_ = 0;
};

}  // namespace

void write_model(const Graph& graph, Container container, bool as_text, Output& output) {
  const Message message = Writer(graph).write(container);
  check_message_size(message.size());
  if (as_text) return output.write(print_text(message.str(), container));
  message.write(output, model_of(graph).input.get());
}

}  // namespace regraft::tf
