#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/graph/graph_editor.h"
#include "formats/name_index.h"
#include "formats/tf/model.h"
#include "formats/tf/proto/wrapper.h"

namespace regraft::tf {

/// The functions that one GraphDef's nodes can call.
using Library = std::unordered_map<std::string_view, RegionId>;

/// Reads the nodes of one GraphDef or FunctionDef into its region. A node does not state how many
/// outputs it has, so all are scanned, and their inputs resolved, before any is added.
class BodyReader {
 public:
  BodyReader(Graph& graph, Model& model, Body& body, const Library& library);

  /// Names in `keep` that the graph lacks are ignored.
  void read_graph(const Wrapper& wrapper, std::span<const std::string> keep);
  void read_function(const Wrapper& wrapper);

 private:
  static constexpr std::uint32_t kControl = UINT32_MAX;

  struct Scanned {
    NodeInit init;
    /// Where its inputs start in `input_texts_`, and then in `inputs_`.
    std::uint32_t first_input = 0;
    std::uint32_t input_count = 0;
    /// Null unless it accounts for every output. Otherwise the uses tell how many there are.
    const OpInfo* signature = nullptr;
    /// Where the ends of its output ports start in `port_ends_`.
    std::uint32_t first_port = 0;
    bool has_unexplained = false;
    bool is_used = false;
    bool is_required = false;
    bool is_saved_constant = false;
  };
  struct Input {
    std::uint32_t node;
    /// An output's index, or `kControl`.
    std::uint32_t slot;
  };

  void scan_node(std::string_view message);
  void add_scanned(const Scanned& node);
  void count_outputs(Scanned& node);
  void add_outputs(Scanned& node, std::size_t count);

  void resolve_inputs();
  /// Appends to `inputs_` the one tensor or control edge, or the list, that `text` names.
  void resolve(std::string_view text);
  void resolve_result(const Port& output, std::string_view text);
  void resolve_index(std::uint32_t node, std::string_view index);
  void resolve_port(std::uint32_t node, std::string_view port_and_index);
  void resolve_unexplained(std::uint32_t node, std::string_view text);
  std::uint32_t find_node(std::string_view name) const;
  Scanned* find_mentioned(std::string_view tensor);

  void add_nodes();
  void add_calls(NodeId node, const NodeInit& init);
  void declare_arguments(const OpInfo& signature);
  NodeId id(std::size_t node) const { return NodeId(first_id_ + node); }
  ValueId value(Input input) const { return graph_.output(id(input.node), input.slot); }

  Graph& graph_;
  GraphEditor editor_;
  Model& model_;
  Body& body_;
  const Library& library_;

  std::vector<std::string_view> messages_;
  NameIndex names_{0};
  std::vector<Scanned> nodes_;
  std::vector<std::string_view> input_texts_;
  std::vector<Input> inputs_;
  std::vector<std::uint32_t> port_ends_;
  /// The outputs that a function's inputs name and no signature explains.
  std::unordered_map<std::string_view, Input> unexplained_;
  std::size_t output_total_ = 0;
  std::size_t first_id_ = 0;
};

}  // namespace regraft::tf
