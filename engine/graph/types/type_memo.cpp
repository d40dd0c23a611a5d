#include "engine/graph/types/type_memo.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "regraft/error.h"

namespace regraft {

bool TypeMemo::add_attributes(const Graph& graph, NodeId node, Key& key) try {
  key.attributes = &graph.attributes(node);
  key.is_shared = GraphInternals(graph).shares_attributes(node);
  if (key.is_shared) {
    key.hash = mix(key.hash, reinterpret_cast<std::uintptr_t>(key.attributes));
    return true;
  }
  for (const Attribute& attribute : *key.attributes) {
    key.hash = mix(key.hash, attribute.value.hash());
  }
  return true;
} catch (const Error&) {
  // A malformed attribute matters only to a rule that reads it.
  return false;
}

void TypeMemo::add(const Graph& graph, const Key& key, Type result) {
  static const Symbol kResult("result");
  // An unknown dim may get a name after its value, which is not in the key.
  const auto has_unknown_dim = [](Type type) {
    return std::ranges::any_of(type.dims(), &Dim::is_unknown);
  };
  if (std::ranges::any_of(key.operands, has_unknown_dim)) return;
  // The fact comes before the dialect's inference.
  if (graph.op_info(key.op)->find_fact(kResult) != nullptr) return;
  entries_.resize(kSize);
  Entry* const pair = &entries_[place_of(key)];
  pair[1] = std::exchange(pair[0], {key, key.is_shared ? Attributes() : *key.attributes, result});
}

}  // namespace regraft
