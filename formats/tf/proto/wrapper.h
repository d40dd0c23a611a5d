#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

namespace regraft::tf {

/// What the rest of a MetaGraphDef says about its graph.
struct Wrapper {
  struct Signature {
    std::vector<std::string_view> fed;
    std::vector<std::string_view> fetched;
  };

  /// Names of tensors and nodes that it refers to. Some may name nothing in the graph.
  std::vector<std::string_view> mentioned;
  /// Those that the caller feeds.
  std::vector<std::string_view> fed;
  /// The ways to run the graph: its signatures, and the ops that save, restore and initialize it.
  std::vector<Signature> signatures;
  /// The Const nodes whose values are saved objects.
  std::vector<std::string_view> constants;
  /// By function, the tensors in it that saved objects refer to.
  std::unordered_map<std::string_view, std::vector<std::string_view>> captured;
  /// The OpDefs of the ops that the graph uses.
  std::vector<std::string_view> op_defs;
};

Wrapper read_wrapper(std::string_view meta_graph_def);

/// "n" for "n", "n:1" and "^n".
std::string_view node_name_in(std::string_view tensor);

}  // namespace regraft::tf
