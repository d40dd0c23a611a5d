#pragma once

#include <string_view>
#include <unordered_map>

#include "formats/onnx/model.h"
#include "ops/onnx/inference/survey.h"

namespace regraft::onnx {

/// Adds the `ValueInfoProto` in `field` as it is, under `name`.
void add_value_info(Message& message, const Field& field, std::string_view name);

/// Whether what the main graph states of that output is not safe to pass on to nodes that read a
/// value of the inferred type, and cannot be corrected either.
bool states_too_much(const Model& model, const Body& main, std::size_t output, Type inferred);

/// Writes back the types that a changed model states.
///
/// onnxruntime fills the gaps of its own inference from stated shapes, and plans memory by them.
/// So a false one that did no harm may do some once the nodes around it change, and only what
/// inference confirms is safe to repeat.
class Claims {
 public:
  Claims(const Model& model, const Survey& survey) : model_(model), survey_(survey) {}

  enum class Role : std::uint8_t {
    /// Nothing relies on it, so what is not confirmed goes.
    Hint,
    /// Callers or the runtime rely on it, so only what is false goes.
    Interface,
  };

  /// Adds the `ValueInfoProto` in `field`, which states that type, about `value` and under `name`.
  void add(Message& message, const Field& field, Type stated, std::string_view name, ValueId value,
           Role role);
  /// Whether inference contradicts the type.
  bool is_false(Type stated, ValueId value) const {
    return corrected(stated, survey_.of(value)) != stated;
  }

 private:
  bool is_false(Dim stated, Dim inferred, Type whole) const;
  Type corrected(Type stated, Type inferred) const;
  Type confirmed(Type stated, Type inferred, ValueId value);
  bool confirms(Dim stated, Dim inferred);

  const Model& model_;
  const Survey& survey_;
  /// The dim that each of the file's names stood for first, other than those of the inputs.
  std::unordered_map<Symbol, Dim> meanings_;
};

}  // namespace regraft::onnx
