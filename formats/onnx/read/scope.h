#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "regraft/graph.h"

namespace regraft::onnx {

/// The values of one graph or function by name. The names themselves are the graph's, so a slot
/// takes eight bytes.
class Scope {
 public:
  /// `outer` is null unless this is a subgraph.
  Scope(const Graph& graph, const Scope* outer, std::size_t expected_names);

  /// Says that the name will soon be defined, so that its slot can be fetched meanwhile.
  void expect(std::string_view name) const;
  /// False if the value's name is taken in this scope.
  bool define(ValueId value);
  /// Gives a name that is taken to this value, and returns the one that had it.
  ValueId redefine(ValueId value);
  /// Absent if no value of this scope has the name.
  ValueId find_local(std::string_view name) const;
  /// The same, for the scopes around this one, innermost first.
  ValueId find_outer(std::string_view name) const;
  ValueId find(std::string_view name) const {
    const ValueId local = find_local(name);
    return local ? local : find_outer(name);
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    ValueId value;
  };

  /// The slot that holds the name, or the free one where it belongs.
  std::size_t probe(std::string_view name, std::uint32_t hash) const;
  void grow();

  const Graph& graph_;
  const Scope* outer_;
  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace regraft::onnx
