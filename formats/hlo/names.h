#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "regraft/graph.h"

namespace regraft::hlo {

/// Whether XLA's lexer takes the word, unless it has a `%`, for a keyword, a number or a type.
bool is_keyword(std::string_view name);

/// The names under which instructions are written. A node that a rule built or renamed gets one
/// that is valid and unique in the module, or else the name of the instruction that it replaces.
class Names {
 public:
  explicit Names(const Graph& graph);

  std::string_view operator[](NodeId node) const;
  /// Whether the name is not the one in the file.
  bool is_fresh(NodeId node) const { return fresh_.contains(node); }
  /// A name that nothing else has.
  std::string make(std::string_view stem);

 private:
  const Graph& graph_;
  std::unordered_map<NodeId, std::string> fresh_;
  /// Above every number that ends a name, so that making one needs no search.
  std::uint64_t next_number_;
};

}  // namespace regraft::hlo
