#include "ops/onnx/inference/recent_results.h"

#include <algorithm>

#include "ops/onnx/inference/typing.h"
#include "regraft/error.h"
#include "regraft/hash.h"
#include "regraft/op_info.h"

namespace regraft::onnx {

std::optional<RecentResults::Key> RecentResults::key_of(const Typing& typing, NodeId node) try {
  const Graph& graph = typing.graph();
  const std::size_t count = graph.operands(node).size();
  Key key{.op = graph.op_info(graph.op(node)), .hash = mix(0, graph.op(node).id())};
  if (key.op == nullptr || count == 0 || count > key.operands.size() ||
      graph.outputs(node).size() != 1 || !graph.operand(node, count - 1) ||
      !graph.calls(node).empty()) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const ValueId operand = graph.operand(node, i);
    if (!operand) continue;
    key.operands[i] = typing.of(operand);
    if (key.operands[i].is_unknown()) return std::nullopt;
    key.hash = mix(key.hash, key.operands[i].id());
  }
  if (key.op->attributes.empty()) return key;
  key.attributes = &graph.attributes(node);
  for (const Attribute& attribute : *key.attributes) {
    key.hash = mix(key.hash, attribute.value.hash());
  }
  return key;
} catch (const Error&) {
  // A malformed attribute matters only to a rule that reads it.
  return std::nullopt;
}

Type RecentResults::find(const Key& key) const {
  const Entry& entry = entries_[key.hash % entries_.size()];
  const bool is_same = entry.op == key.op && entry.operands == key.operands &&
                       (key.attributes == nullptr || entry.attributes == *key.attributes);
  return is_same ? entry.result : Type();
}

void RecentResults::add(const Key& key, Type result) {
  // An unknown dim gets a name after its value, which is not in the key.
  const auto has_unknown_dim = [](Type type) {
    return std::ranges::any_of(type.dims(), &Dim::is_unknown);
  };
  if (std::ranges::any_of(key.operands, has_unknown_dim)) return;
  entries_[key.hash % entries_.size()] = {
      key.op, key.operands, key.attributes != nullptr ? *key.attributes : Attributes(), result};
}

}  // namespace regraft::onnx
