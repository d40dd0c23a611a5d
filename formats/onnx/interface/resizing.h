#pragma once

#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "formats/onnx/interface/dim_formula.h"
#include "formats/onnx/interface/signature.h"
#include "regraft/interface_edits.h"

namespace regraft::onnx {

/// Gives inputs the dims and shapes that were asked for, and has all other statements follow.
class Resizing {
 public:
  Resizing(Signature& signature, const InterfaceEdits& edits);

  /// For the inputs that there are now. Call it again if a cut adds some.
  void resize_inputs();
  /// Throws `Error` if an edit has found nothing to change, or if a node cannot take the result.
  void finish();

 private:
  using Entry = Signature::Entry;

  void pin(std::string_view name, std::int64_t size);
  void reshape(Entry& input, std::span<const Dim> dims);
  void check_default(const Entry& input) const;
  Dim pinned(Dim dim);
  Dim restated(Dim stated, Dim inferred);
  Type restated(Type stated, Type inferred);
  void refuse_unused_edits() const;
  void refuse_invalid_nodes() const;

  Signature& signature_;
  const Graph& graph_;
  const InterfaceEdits& edits_;
  Sizes sizes_;
  /// Those that inputs have had.
  std::set<std::string_view> dim_names_;
  std::vector<std::string_view> input_names_;
  /// Whether a dim has changed otherwise than by getting a size, so that no statement is sure.
  bool overrules_ = false;
  std::unordered_set<NodeId> invalid_before_;
};

}  // namespace regraft::onnx
