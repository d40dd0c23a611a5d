#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/rewriter.h"

namespace regraft {

/// A node that a dialect asks for in its own way.
struct SpecialNode {
  NodeSpec spec;
  /// See `Graph::is_hidden`. A hidden node is not checked against the op table.
  bool hidden = false;
};

/// How a node stands to one whose value an application replaces.
enum class Succession : std::uint8_t { NewHeir, OldHeir, NewHelper };

/// A format's conventions, as the engine needs them. Each graph owns one, in which the format also
/// keeps whatever its writer needs: the source bytes, the header, side tables by id.
class Dialect {
 public:
  static constexpr int kNewestVersion = INT_MAX;

  virtual ~Dialect() = default;
  virtual std::string_view name() const = 0;

  // Reading.

  /// Decodes the attributes in the node's source bytes. Called at most once for a node.
  virtual Attributes decode_attributes(const Graph& graph, NodeId node) const = 0;
  /// A part of the node's source that, with its op, decides all its attributes, if there is such.
  /// Nodes that agree in both are decoded once, and share their attributes and spellings.
  virtual std::optional<std::string_view> attribute_text(const Graph& /*graph*/,
                                                         NodeId /*node*/) const {
    return std::nullopt;
  }
  /// The value's type, if it is settled without looking at its producer's operands.
  virtual std::optional<Type> declared_type(const Graph& graph, ValueId value) const;
  /// The types of the node's outputs; those left off are unknown. The engine has resolved the
  /// operands' types, and those of the outer values that the node's regions read, so asking for
  /// them does not recurse. It asks again after rewrites, which may have made more known.
  virtual std::vector<Type> infer_types(const Graph& graph, NodeId node) const = 0;
  /// Whether inferring the node's types needs those of its operands. If not, they stay unresolved.
  virtual bool needs_operand_types(const Graph& /*graph*/, NodeId /*node*/) const { return true; }
  /// The value's element type, if its producer alone settles that.
  virtual DType own_dtype(const Graph& /*graph*/, ValueId /*value*/) const {
    return DType::Unknown;
  }
  /// The value's tensor, if it is a true constant. This should not read the elements.
  virtual std::optional<Tensor> constant(const Graph& graph, ValueId value) const = 0;
  /// The elements of a short integer tensor that is computed from shapes: a list of ints, named
  /// dims and unknowns, or `None`.
  virtual Datum shape_value(const Graph& /*graph*/, ValueId /*value*/) const { return {}; }
  /// The version of the operator set that `op` belongs to; of the default set if `op` is empty.
  virtual int version(Symbol op) const;
  /// Whether the model's version of that operator set is newer than the op table. The op's meaning
  /// may have changed, so it has no `OpInfo` and no shipped rule applies to it.
  virtual bool is_beyond_table(Symbol /*op*/) const { return false; }
  /// Whether a model that runs may hold malformed nodes, in code that is never reached. If so, an
  /// error in a shipped rule only skips that application.
  virtual bool tolerates_malformed_nodes() const { return false; }
  /// For nodes that the op table cannot judge, such as a call by a function's name.
  virtual std::optional<bool> has_side_effects(const Graph& graph, NodeId node) const;
  /// Whether a node calls the function that has its op's name, if there is one.
  virtual bool ops_name_functions() const { return true; }
  virtual bool is_back_edge(Symbol from_op, Symbol to_op) const;
  /// Whether any node's `flow` can be other than plain.
  virtual bool has_flow() const { return false; }
  virtual Flow flow(const Graph& /*graph*/, NodeId /*node*/) const { return Flow::Plain; }
  /// Whether the runtime may put the node's functions in its place, and run only what is needed.
  /// Each output then waits only for the operands that it is computed from, and a control edge only
  /// for the effects that the functions promise. Asked only of a node that has calls.
  virtual bool is_lazy_call(const Graph& /*graph*/, NodeId /*node*/) const { return false; }
  virtual Buffers buffers() const { return Buffers::Hidden; }
  /// Whether an attribute that the op does not declare only says where the node came from.
  virtual bool is_bookkeeping(Symbol /*attribute*/) const { return false; }
  /// A property of the whole model; `None` if it has no such.
  virtual Datum module_attribute(std::string_view key) const;

  // Building.

  /// Finishes a node that a rule builds at `root`: derives attributes, hands down the root's
  /// provenance and sizes `spec.types` to the number of outputs. If that is left empty, the op's
  /// signature decides. Afterwards the engine checks the node against the op table. Throws `Skip`
  /// if this model cannot hold the node, and `Error` if none could.
  virtual void complete(const Graph& graph, NodeId root, NodeSpec& spec) const = 0;
  /// The form in which `value` is stored as that attribute of `op`, such as a float for an int.
  /// Called for new nodes and for `set`; throws as `complete` does.
  virtual Datum convert_attribute(const Graph& graph, Symbol op, Symbol name, Datum value) const;
  /// Whether `inherited_attributes` can give any.
  virtual bool has_inherited_attributes() const { return false; }
  /// Those that `node` is to take from `replaced` as an application commits; `None` takes one away.
  /// Throws `Skip` if one that must be kept cannot hold for it.
  virtual Attributes inherited_attributes(const Graph& /*graph*/, NodeId /*node*/,
                                          NodeId /*replaced*/, Succession /*succession*/) const {
    return {};
  }
  /// The last word on a node that is new or whose attributes were set, as its application commits:
  /// operands, attributes and types are final. Throws as `complete` does. In a dialect that has no
  /// control edges, flow, buffers or inherited attributes, the node may not have its uses yet.
  virtual void verify(const Graph& /*graph*/, NodeId /*node*/) const {}
  /// The attributes for a copy of `original` that is inlined at `root`. They differ from its own
  /// where a function's body refers to the attributes of its call. Throws as `complete` does.
  virtual Attributes inlined_attributes(const Graph& graph, NodeId original,
                                        NodeId /*root*/) const {
    return graph.attributes(original);
  }
  virtual SpecialNode constant_node(const Graph& graph, RegionId region,
                                    const Tensor& tensor) const = 0;
  /// An input of a graph that a test builds.
  virtual SpecialNode parameter_node(std::string_view name, Type type, std::size_t index) const = 0;
  /// The node whose control edge puts a new node without inputs in the root's loop, if any.
  /// It may be built for the purpose.
  virtual NodeId anchor(Context& context) const;
  virtual bool has_control_edges() const = 0;
  virtual bool has_devices() const;
  /// Whether the main graph of a file marks no outputs, so that a test's graph should not either.
  virtual bool has_implicit_outputs() const;

  /// Whether `value` can take over the name of the output that `result` is. If not, the engine
  /// puts an `identity_op` between them, or leaves the one that is there. Throws `Skip` if
  /// nothing can take that output's place.
  virtual bool can_be_output(const Graph& graph, UseId result, ValueId value) const;
  virtual Symbol identity_op() const;
  /// The op that gives its operand in a buffer of its own; needed unless buffers are hidden.
  virtual Symbol copy_op() const { return {}; }
  /// The op that only waits for its control inputs, if there is one.
  virtual Symbol barrier_op() const { return {}; }

  // New graphs.

  /// Whether a graph that is an attribute belongs to its node, and may read the values around it.
  virtual bool nests_graphs() const { return false; }
  /// A parameter of a graph that a rule builds.
  virtual SpecialNode argument_node(Type type, std::size_t index) const {
    return parameter_node({}, type, index);
  }
  /// The op that makes one result of several, if a graph can have only one.
  virtual Symbol tuple_op() const { return {}; }
  /// A valid name that differs for each `number`. The stem is a wish, and may be empty.
  virtual std::string function_name(std::string_view stem, std::size_t number) const;
  /// Takes note of a graph that a rule has built, and may yet drop. Throws as `complete` does.
  virtual void add_function(const Graph& /*graph*/, RegionId /*function*/) {}
  /// As `inlined_attributes`, for a copy in a new graph.
  virtual Attributes moved_attributes(const Graph& graph, NodeId original, NodeId root) const {
    return inlined_attributes(graph, original, root);
  }
  /// The functions that must stay even if no node calls them.
  virtual std::vector<RegionId> exported_functions(const Graph& /*graph*/) const { return {}; }

  /// Called when a run has changed the graph, to restore what the format asks of a whole model and
  /// no one application can see to. It changes no value.
  virtual void tidy(Graph& /*graph*/) {}
};

}  // namespace regraft
