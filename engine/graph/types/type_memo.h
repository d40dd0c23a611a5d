#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <vector>

#include "engine/graph/graph_internals.h"
#include "regraft/hash.h"
#include "regraft/op_info.h"

namespace regraft {

/// The result types of nodes that were inferred lately. A model repeats a few combinations of op,
/// attributes and operand types, and looking one up takes no allocation and no arithmetic on dims.
/// A dialect adds the results that follow from nothing else, and the graph looks here first.
class TypeMemo {
 public:
  struct Key {
    Symbol op;
    /// Unknown for one that is omitted.
    std::array<Type, 5> operands;
    /// Null if the op takes none, which saves decoding the node.
    const Attributes* attributes = nullptr;
    /// Whether those never change, so that their address stands for them.
    bool is_shared = true;
    std::size_t hash = 0;
  };

  /// False unless the node has one output, an op of the table, no subgraph and a few operands, to
  /// which `type_of` gives types.
  template <class TypeOf>
  static bool make_key(const Graph& graph, NodeId node, const TypeOf& type_of, Key& key) {
    const IdRange<UseId> operands = graph.operands(node);
    if (operands.empty() || operands.size() > key.operands.size() ||
        graph.outputs(node).size() != 1 || GraphInternals(graph).may_have_calls(node)) {
      return false;
    }
    key.op = graph.op(node);
    key.hash = key.op.id();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const ValueId operand = graph.value(operands[i]);
      if (!operand && i + 1 < operands.size()) continue;
      if (operand) key.operands[i] = type_of(operand);
      if (key.operands[i].is_unknown()) return false;
      key.hash = mix(key.hash, key.operands[i].id());
    }
    const OpInfo* const info = graph.op_info(key.op);
    return info != nullptr && (info->attributes.empty() || add_attributes(graph, node, key));
  }

  /// Unknown if there is no such entry.
  Type find(const Key& key) const {
    if (entries_.empty()) return {};
    const Entry& entry = entries_[key.hash % kSize];
    const bool is_same =
        entry.key.hash == key.hash && entry.key.op == key.op &&
        std::memcmp(&entry.key.operands, &key.operands, sizeof key.operands) == 0 &&
        entry.key.is_shared == key.is_shared &&
        (key.is_shared ? entry.key.attributes == key.attributes : entry.own == *key.attributes);
    return is_same ? entry.result : Type();
  }

  /// `result` must follow from the key, given that the operands' dims are known.
  void add(const Graph& graph, const Key& key, Type result);
  bool empty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }

 private:
  static constexpr std::size_t kSize = 256;

  struct Entry {
    Key key;
    /// A copy of attributes that are not shared.
    Attributes own;
    Type result;
  };

  static bool add_attributes(const Graph& graph, NodeId node, Key& key);

  std::vector<Entry> entries_;
};

}  // namespace regraft
