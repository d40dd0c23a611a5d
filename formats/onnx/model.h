// What the reader keeps of a model, beside its graph, for the dialect and the writer.
#pragma once

#include <array>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/io/input.h"
#include "formats/onnx/opsets.h"
#include "formats/onnx/proto/external_data.h"
#include "formats/onnx/proto/types.h"
#include "ops/onnx/dims/partial_types.h"
#include "ops/onnx/inference/model_facts.h"
#include "regraft/graph.h"

namespace regraft::onnx {

/// The ops of hidden nodes. The source of either is a whole initializer field of a `GraphProto`,
/// whose tag tells dense from sparse; an input has one only if it has a default.
inline const Symbol kInputOp("Input");
inline const Symbol kInitializerOp("Initializer");

/// The attribute that holds the tensor of an initializer or a Constant.
inline const Symbol kValueAttribute("value");

/// An entry of `value_info`.
struct Description {
  /// Absent for a name that nothing defines.
  ValueId value;
  Type type;
};

/// A graph or function of the file.
struct Body {
  std::string_view source;
  bool is_function = false;
  /// Whether it is a function that is only copied. Its region is empty, and nothing can call it.
  bool is_opaque = false;
  /// A function's own imports.
  Opsets opsets;
  /// What the entries of `input` named.
  std::vector<ValueId> inputs;
  std::vector<Description> descriptions;
  /// The result node's operands as read. In the main graph, values that must keep their names for
  /// another reason follow the outputs.
  std::vector<ValueId> results;
  /// What a graph's `input` and `output` state, which need not be true.
  std::vector<Type> stated_inputs;
  std::vector<Type> stated_results;
  /// For each result, whether a node of the file reads it too.
  std::vector<bool> is_result_read;
};

/// An initializer's type that was decoded lately, and the bytes that state it.
struct RecentType {
  std::string header;
  Type type;
};

struct Model final : ModelFacts {
  explicit Model(std::shared_ptr<const Input> source)
      : input(std::move(source)), external(*input) {}

  Type stated_elements(const Graph& graph, ValueId value) const override;
  Type stated_input(const Graph& graph, RegionId region, std::size_t position) const override;
  Type stated_result(const Graph& graph, RegionId region, std::size_t position) const override;
  bool is_input_dim(Symbol name) const override { return input_dims.contains(name); }

  /// Before IR version 4, every initializer is listed as an input and is a constant all the same.
  bool lists_initializers() const { return ir_version < 4; }
  /// For a copy of a region, its original's.
  const Body& body(const Graph& graph, RegionId region) const;
  /// Whether an initializer can be added to the region. If not, a Constant node has to do.
  bool takes_initializers(const Graph& graph, RegionId region) const;
  Type stated_type(ValueId value) const {
    return value.index() < stated_types.size() ? stated_types[value.index()] : Type();
  }

  std::shared_ptr<const Input> input;
  /// Opens files on demand, also for a graph that is const.
  mutable ExternalData external;
  /// By a hash of the bytes.
  mutable std::array<RecentType, 64> recent_types;
  std::int64_t ir_version = 0;
  Opsets opsets;
  /// Whether the default domain's version, and perhaps the IR version, are above the file's.
  bool is_upgraded = false;
  /// Those that the model, or a function, imports at a version beyond the op tables.
  std::set<std::string_view> untabled_domains;
  /// By region.
  std::vector<Body> bodies;
  /// In the file's order.
  std::vector<RegionId> functions;
  /// By value. Only those of the main graph's inputs have shapes.
  std::vector<Type> stated_types;
  /// The dim names of the main graph's inputs.
  DimNames input_dims;
  /// Values in subgraphs that share a name with one further out, constants that share one with a
  /// later constant, and values whose name an input or output has taken.
  std::vector<ValueId> shadowing;
  /// Inputs and outputs whose names are not those that the file's nodes have for them.
  std::vector<ValueId> renamed;
  /// Whether the model holds graphs that are only copied, such as those for training.
  bool has_opaque_graphs = false;
  /// Whether a test builds the graph, so that no file names its inputs and outputs.
  bool is_blank = false;
};

/// Whether the value is an operand of any node but a result node.
bool is_read(const Graph& graph, ValueId value);

/// The main graph or the function in which a region lies.
RegionId outermost_region(const Graph& graph, RegionId region);

}  // namespace regraft::onnx
