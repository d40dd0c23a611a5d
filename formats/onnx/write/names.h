#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "formats/onnx/model.h"

namespace regraft::onnx {

/// The names under which values and nodes are written. The model's outputs keep theirs, whatever
/// now produces them. Every other name stays unless it would clash, and a new one is unique in the
/// whole model.
class Names {
 public:
  Names(const Graph& graph, const Model& model);

  /// Whether a value of the file is written under another name.
  bool is_renamed(ValueId value) const { return chosen_[value.index()] != 0; }
  /// Makes a name if the value needs one.
  std::string_view of(ValueId value);
  /// For a node that is new or edited. Each call takes the name that it gives.
  std::string_view take(NodeId node);
  /// The name of a result of the main graph. If its value has another, an Identity must join them.
  std::string_view of_result(std::size_t position) const { return results_[position]; }
  std::string_view fresh(std::string_view hint);
  /// Gives a result's value a name of its own. To be called before that value is written.
  void set_apart(ValueId value) { choose(value, fresh(of(value))); }

 private:
  void note_lookalikes();
  void name_blank_interface();
  void move_result_names();
  /// Empty unless the value takes over the name of one that is gone.
  std::string_view inherit(ValueId value);
  void choose(ValueId value, std::string_view name);
  std::unordered_set<std::string_view>& node_names();

  const Graph& graph_;
  const Model& model_;
  /// By value: an index into `texts_`, whose first entry stands for "its own name".
  std::vector<std::uint32_t> chosen_;
  std::vector<std::string_view> texts_;
  std::deque<std::string> storage_;
  std::vector<std::string_view> results_;
  /// The file's names that `fresh` could otherwise make.
  std::unordered_set<std::string_view> lookalikes_;
  std::size_t next_number_ = 0;
  /// Gathered only if a rule names a node.
  std::optional<std::unordered_set<std::string_view>> node_names_;
};

}  // namespace regraft::onnx
