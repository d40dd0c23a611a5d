#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "regraft/graph.h"

namespace regraft::onnx {

class Typing;

/// The result types of nodes that were inferred lately. A model repeats a few combinations of op,
/// attributes and operand types, and looking one up takes no allocation and no arithmetic on dims.
class RecentResults {
 public:
  /// Unknown for one that is omitted.
  using Operands = std::array<Type, 5>;
  struct Key {
    const OpInfo* op = nullptr;
    Operands operands;
    /// Null if the op takes none, which saves decoding the node.
    const Attributes* attributes = nullptr;
    std::size_t hash = 0;
  };

  /// Absent unless the node has one output, a standard op, no subgraph and a few typed operands.
  static std::optional<Key> key_of(const Typing& typing, NodeId node);

  /// Unknown if there is no such entry.
  Type find(const Key& key) const;
  /// `result` must follow from the key, given that the operands' dims are known.
  void add(const Key& key, Type result);

 private:
  struct Entry {
    const OpInfo* op = nullptr;
    Operands operands;
    Attributes attributes;
    Type result;
  };

  std::array<Entry, 256> entries_;
};

}  // namespace regraft::onnx
