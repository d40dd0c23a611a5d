#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/onnx/model.h"

namespace regraft::onnx {

/// What the main graph states of its inputs, outputs and other values, while that is being edited.
class Signature {
 public:
  struct Entry {
    ValueId value;
    Type type;
    /// The file's `ValueInfoProto`, if there is one.
    std::string_view source;
  };
  /// A `TensorAnnotation`, with the value that it is about and then its parameters.
  struct Annotation {
    std::string_view source;
    std::vector<ValueId> values;
  };

  /// `keep` is what the graph was read with.
  Signature(Graph& graph, Model& model, std::span<const std::string> keep);

  Graph& graph() const { return graph_; }
  Model& model() const { return model_; }

  /// The value of the main graph that the file names so; absent if there is none.
  ValueId find(std::string_view name) const;
  /// As `find`, but throws `Error` with the nearest name.
  ValueId value_named(std::string_view name) const;
  /// Puts `heir` in every place that `value` has here, and lets it be found under its name.
  void substitute(ValueId value, ValueId heir);

  /// Makes inference start from the inputs as they are now.
  void retype();
  /// Makes the graph, and what will be written, agree with this.
  void commit();

  /// Those that the caller can feed.
  std::vector<Entry> inputs;
  /// The constants that IR version 3 lists as inputs.
  std::vector<Entry> listed;
  std::vector<Entry> outputs;
  std::vector<Entry> descriptions;
  std::vector<Annotation> annotations;
  /// Values that are wanted by name without being outputs, other than for an annotation.
  std::vector<ValueId> kept;

 private:
  Annotation read_annotation(std::string_view source) const;
  Message encode(const Entry& entry) const;
  Message encode(const Annotation& annotation) const;
  Message encode_graph() const;
  void commit_results(Body& body);

  Graph& graph_;
  Model& model_;
  std::unordered_map<std::string_view, ValueId> values_;
};

}  // namespace regraft::onnx
