// What is believed of the types that a file states.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>

#include "formats/onnx/model.h"

namespace regraft::onnx {

/// A `ValueInfoProto`'s name and encoded type.
struct ValueInfo {
  std::string_view name;
  std::string_view type;

  static ValueInfo parse(std::string_view value_info_proto);
};

/// Records stated types in a model. A value's first statement counts.
class StatedTypes {
 public:
  struct Statement {
    Type whole;
    Type elements;
  };

  explicit StatedTypes(Model& model) : model_(model) {}

  const Statement& decode(std::string_view type_proto);
  /// These are given, shapes and all, and come before all others.
  void state_model_inputs(std::span<const ValueId> values, std::span<const ValueInfo> infos);
  /// Keeps the element type only. A runtime refuses a model in which that is false, but runs one
  /// with false shapes.
  void state_elements(ValueId value, const Statement& stated) { record(value, stated.elements); }

 private:
  void record(ValueId value, Type type);

  Model& model_;
  /// Models repeat a few types many times, so each spelling is decoded once.
  std::unordered_map<std::string_view, Statement> decoded_;
  /// The entry that was last asked for, as the next one mostly is too.
  const decltype(decoded_)::value_type* last_ = nullptr;
};

}  // namespace regraft::onnx
