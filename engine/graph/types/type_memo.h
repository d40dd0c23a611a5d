#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <iterator>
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
    std::size_t hash = key.op.id();
    Type* type = key.operands.data();
    for (const UseId use : operands) {
      if (const ValueId operand = graph.value(use)) {
        *type = type_of(operand);
        if (type->is_unknown()) return false;
        hash = hash * kSpread + type->id();
      }
      ++type;
    }
    if (std::prev(type)->is_unknown()) return false;
    key.hash = hash;
    const OpInfo* const info = graph.op_info(key.op);
    return info != nullptr && (info->attributes.empty() || add_attributes(graph, node, key));
  }

  /// Unknown if there is no such entry.
  Type find(const Key& key) const {
    if (entries_.empty()) return {};
    const Entry* const pair = &entries_[place_of(key)];
    if (pair[0].has(key)) return pair[0].result;
    return pair[1].has(key) ? pair[1].result : Type();
  }

  /// `result` must follow from the key, given that the operands' dims are known.
  void add(const Graph& graph, const Key& key, Type result);
  bool empty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }

 private:
  static constexpr std::size_t kSize = 256;
  static constexpr std::size_t kSpread = 8191;

  struct Entry {
    Key key;
    /// A copy of attributes that are not shared.
    Attributes own;
    Type result;

    bool has(const Key& wanted) const {
      return key.hash == wanted.hash && key.op == wanted.op &&
             std::memcmp(&key.operands, &wanted.operands, sizeof key.operands) == 0 &&
             key.is_shared == wanted.is_shared &&
             (key.is_shared ? key.attributes == wanted.attributes : own == *wanted.attributes);
    }
  };

  /// A key has two places, the newer entry first. With one, two common keys that happened to share
  /// it would keep pushing each other out.
  static std::size_t place_of(const Key& key) { return mix(0, key.hash) % (kSize / 2) * 2; }
  static bool add_attributes(const Graph& graph, NodeId node, Key& key);

  std::vector<Entry> entries_;
};

}  // namespace regraft
