// What the reader remembers of a file, beyond the graph, for the dialect and the writer.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/graph/op_table.h"
#include "formats/io/input.h"
#include "regraft/graph.h"

namespace regraft::tf {

/// The outermost message. Each holds the one before it.
enum class Container : std::uint8_t { GraphDef, MetaGraphDef, SavedModel };
/// The message's name.
std::string_view message_name(Container container);
/// Throws `Error` if protobuf could not read a message of this size.
void check_message_size(std::size_t size);

/// A node that is referred to by its name, which must therefore go to whatever replaces it.
struct Fetch {
  NodeId node;
  /// Where its outputs start among the operands of the result node.
  std::size_t first_result = 0;
  /// Whether it is wanted for its effect alone, and so has a control edge to the result node.
  bool is_effect = false;
  /// Whether something is known to need the name. If not, the node was merely unused.
  bool required = false;
  /// Whether a loader reads the node's `value` itself.
  bool is_constant = false;
};

/// A GraphDef or a FunctionDef.
struct Body {
  RegionId region;
  std::string_view bytes;
  bool is_function = false;
  /// Ids are consecutive and in the file's order. A function's arguments are not among these.
  IdRange<NodeId> nodes{0, 0};
  /// A GraphDef's outputs; in a function, the nodes that `control_ret` or a saved object names.
  std::vector<Fetch> fetches;
  /// The `producer` of the GraphDef that this is, or is in.
  std::uint64_t producer = 0;
  /// Whether an Assign may change a variable's shape, which makes `_output_shapes` stale.
  bool resizes_variables = false;
};

struct Model {
  /// Null for a graph that a test builds.
  std::shared_ptr<const Input> input;
  /// The binary form, if the input does not hold it.
  std::string converted;
  std::string_view bytes;
  Container container = Container::GraphDef;

  /// By region. Each GraphDef is followed by its functions, in the file's order.
  std::vector<Body> bodies;
  std::unordered_map<Symbol, OpInfo> functions;
  /// Ops that the op table lacks and a MetaGraphDef describes.
  std::unordered_map<Symbol, OpInfo> described_ops;
  /// The nodes of the file whose values the caller may give.
  std::unordered_set<NodeId> fed;
  /// The names of the nodes that the user asked to keep.
  List kept;
  /// For each way in which a wrapper runs its graph, the names of the nodes fed and fetched.
  List signatures;
  /// In a function, what follows the node's name for an output that no signature accounts for.
  std::unordered_map<ValueId, std::string_view> output_suffixes;

  /// For a copy of a region, its original's. A function that a rule has built has an empty one.
  const Body& body(const Graph& graph, RegionId region) const;
  /// Whether the node is one of `fed`, or has taken the place of one.
  bool is_fed(const Graph& graph, NodeId node) const;
  /// The output of a GraphDef that an operand of its result node is part of; null in a function.
  const Fetch* fetch_at(const Graph& graph, UseId result) const;
  /// Null if nothing says what the op takes and gives.
  const OpInfo* signature(const Graph& graph, Symbol op) const;
  /// How the attribute is stored, as the op table puts it; empty if nothing says.
  Symbol attribute_kind(const Graph& graph, Symbol op, Symbol attribute) const;
};

const Model& model_of(const Graph& graph);

}  // namespace regraft::tf
