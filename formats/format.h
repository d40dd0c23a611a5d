#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/io/input.h"
#include "formats/io/output.h"
#include "regraft/graph.h"

namespace regraft {

struct ReadOptions {
  std::shared_ptr<const OpTable> ops;
  /// Nodes that will be fetched by name.
  std::vector<std::string> keep;
};

/// One way of storing graphs. Several may share a dialect, and convert to each other.
struct Format {
  /// As `--format` takes it: "hlo", "pb", "pbtxt", "meta", "savedmodel", "onnx".
  std::string_view name;
  std::string_view dialect;
  /// In lower case, with the dot.
  std::vector<std::string_view> extensions;

  /// Throws `Error`, naming the cause and the place. The graph keeps the input alive.
  std::unique_ptr<Graph> (*read)(std::shared_ptr<const Input> input, const ReadOptions& options);
  /// Writes the graph, which is of this dialect, without committing the output.
  void (*write)(const Graph& graph, Output& output);
  /// A graph with one region, no nodes and no result yet, for a test to fill.
  std::unique_ptr<Graph> (*create)(const ReadOptions& options, std::optional<int> opset);
};

}  // namespace regraft
