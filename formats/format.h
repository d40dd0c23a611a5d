#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/io/input.h"
#include "formats/io/output.h"
#include "regraft/graph.h"
#include "regraft/interface_edits.h"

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
  /// Changes or replaces a graph that was just read with these options. No name is given twice.
  /// If it throws `Error`, the graph is of no further use. Null if the format has no such edits.
  void (*edit_interface)(std::unique_ptr<Graph>& graph, const InterfaceEdits& edits,
                         const ReadOptions& options) = nullptr;
  /// Whether `read` and `write` deal in text that another program converts this format to and from.
  bool is_converted = false;
};

}  // namespace regraft
