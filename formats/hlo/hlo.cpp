#include "formats/hlo/hlo.h"

#include "engine/graph/graph_editor.h"
#include "formats/hlo/dialect.h"
#include "formats/hlo/reader.h"
#include "formats/hlo/writer.h"

namespace regraft::hlo {
namespace {

std::unique_ptr<Graph> create_module(const ReadOptions& options, std::optional<int> /*opset*/) {
  auto graph = std::make_unique<Graph>(std::make_unique<HloDialect>(), options.ops);
  GraphEditor(*graph).add_region("main");
  return graph;
}

}  // namespace

std::vector<Format> formats() {
  const Format text{.name = "hlo",
                    .dialect = "hlo",
                    .extensions = {".hlo", ".txt"},
                    .read = read_module,
                    .write = write_module,
                    .create = create_module};
  const auto converted = [&](std::string_view name, std::vector<std::string_view> extensions) {
    Format format = text;
    format.name = name;
    format.extensions = std::move(extensions);
    format.is_converted = true;
    return format;
  };
  return {text, converted("mlir", {".mlir", ".mlirbc"}), converted("hlo.pb", {".hlo.pb"})};
}

}  // namespace regraft::hlo
