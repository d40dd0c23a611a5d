#include "formats/onnx/write/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "formats/onnx/dialect.h"
#include "formats/onnx/write/abandoned.h"
#include "formats/onnx/write/body_writer.h"
#include "formats/onnx/write/data_file.h"
#include "ops/onnx/opsets.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// Protobuf parses no longer message, and runtimes need some room to add to a model.
constexpr std::size_t kLargestModel = std::size_t{INT_MAX} - (std::size_t{16} << 20U);

class ModelWriter {
 public:
  ModelWriter(const Graph& graph, const Model& model, TensorWriter& tensors)
      : graph_(graph), model_(model), tensors_(tensors), abandoned_(find_abandoned(graph, model)) {}

  Message encode() {
    Message message;
    std::size_t next_function = 0;
    for (const Field& field : Fields(model_.input->bytes())) {
      RegionId region;
      if (field.tag() == ModelField::Graph) region = graph_.main_region();
      if (field.tag() == ModelField::Function) region = model_.functions[next_function++];
      if (region && !graph_.is_live(region)) continue;
      if (abandoned_.functions.contains(region) || is_abandoned_import(field)) continue;
      if (region && (model_.is_blank || GraphInternals(graph_).is_changed(region))) {
        message.add_message(field.tag(), encode_body(region));
      } else if (model_.is_upgraded && field.tag() == ModelField::IrVersion) {
        message.add_integer(field.tag(), model_.ir_version);
      } else if (model_.is_upgraded && field.tag() == ModelField::OpsetImport) {
        add_current_import(message, field, model_.opsets);
      } else {
        tensors_.copy_field(message, Holder::Model, field);
      }
    }
    for (const RegionId region : graph_.regions()) {
      if (graph_.owner(region) || GraphInternals(graph_).origin(region)) continue;
      message.add_message(ModelField::Function, encode_body(region));
    }
    if (model_.is_blank && model_.opsets.empty()) new_imports_.try_emplace("", kRunnableOpset);
    for (const auto& [domain, version] : new_imports_) {
      message.add_message(ModelField::OpsetImport, encode_import(domain, version));
    }
    return message;
  }

 private:
  bool is_abandoned_import(const Field& field) const {
    return field.tag() == ModelField::OpsetImport &&
           abandoned_.domains.contains(find_bytes(field.bytes(), OpsetField::Domain));
  }

  Message encode_body(RegionId region) {
    if (!bodies_) bodies_.emplace(graph_, model_, tensors_);
    Message message = bodies_->encode(region);
    const Body& body = model_.body(graph_, region);
    Opsets function_imports;
    for (const auto& [name, op] : bodies_->nodes().take_new_ops()) {
      const std::string_view domain = OpName::of(op).domain;
      if (domain == kNextDomain && !model_.opsets.contains(domain)) {
        throw Error(fmt::format(
            "the model is halfway to another opset: it holds {}, and raise_opset has not passed",
            op.str()));
      }
      const int version = version_to_import(op);
      if (!model_.opsets.contains(domain)) raise(new_imports_[domain], version);
      if (body.is_function && !body.opsets.contains(domain)) {
        raise(function_imports[domain], version);
      }
    }
    for (const auto& [domain, version] : function_imports) {
      message.add_message(FunctionField::OpsetImport, encode_import(domain, version));
    }
    return message;
  }

  /// The version that the op was built for, or the oldest that has it in that form.
  int version_to_import(Symbol op) const {
    const GraphInternals internals(graph_);
    const OpInfo* const info = graph_.op_info(op);
    const int since = info != nullptr ? std::max(info->since, 1) : 1;
    const int version = internals.dialect().version(op);
    if (version == Dialect::kNewestVersion) return since;
    const bool is_unchosen = OpName::of(op).domain.empty() && !model_.opsets.contains("");
    return is_unchosen ? std::max(since, std::min(version, kRunnableOpset)) : version;
  }

  static void raise(int& version, int needed) { version = std::max(version, needed); }

  const Graph& graph_;
  const Model& model_;
  TensorWriter& tensors_;
  Abandoned abandoned_;
  /// Not made for a plain copy.
  std::optional<BodyWriter> bodies_;
  Opsets new_imports_;
};

}  // namespace

void write(const Graph& graph, Output& output) {
  const Model& model = OnnxDialect::model_of(graph);
  retire_data_files(model, output);
  for (const bool spills_all : {false, true}) {
    TensorWriter tensors(graph, model, output, spills_all);
    const Message message = ModelWriter(graph, model, tensors).encode();
    if (message.size() > kLargestModel) continue;
    message.write(output, model.input.get());
    tensors.write_data_file();
    model.external.verify();
    return;
  }
  throw Error(
      output.path().empty()
          ? "the model takes over 2 GiB, so it must be written to a file, with external data"
          : "the model takes over 2 GiB even with its raw tensors in a data file");
}

}  // namespace regraft::onnx
