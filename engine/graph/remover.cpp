#include "engine/graph/remover.h"

#include "engine/graph/graph_internals.h"

namespace regraft {

bool Remover::is_unused(NodeId node) const {
  constexpr std::size_t kMostScanned = 32;
  if (graph_.outputs(node).size() > kMostScanned) return is_wide_node_unused(node);
  for (const ValueId value : graph_.outputs(node)) {
    if (!graph_.uses(value).empty()) return false;
  }
  return graph_.control_uses(node).empty();
}

// Its outputs may go out of use one by one, so the scan starts at the one that was last found used.
bool Remover::is_wide_node_unused(NodeId node) const {
  if (!graph_.control_uses(node).empty()) return false;
  const IdRange<ValueId> outputs = graph_.outputs(node);
  std::size_t& position = used_outputs_[node];
  for (std::size_t i = 0; i < outputs.size(); ++i, position = (position + 1) % outputs.size()) {
    if (!graph_.uses(outputs[position]).empty()) return false;
  }
  return true;
}

bool Remover::is_dead(NodeId node) const {
  return !graph_.is_parameter(node) && !graph_.is_result(node) && is_unused(node) &&
         !graph_.has_side_effects(node);
}

[[gnu::flatten]] void Remover::remove(NodeId node) {
  if (!graph_.is_live(node)) return;
  disconnect(node);
  editor_.unlink(node);
  editor_.mark_changed(graph_.region(node));
  if (GraphInternals(graph_).may_have_calls(node)) remove_nested(node);
}

void Remover::remove_nested(NodeId node) {
  nested_.clear();
  GraphInternals(graph_).append_nested_nodes(node, nested_);
  for (const NodeId inner : nested_) {
    if (graph_.is_live(inner)) disconnect(inner);
    editor_.set_live(graph_.region(inner), false);
  }
}

// The operands stay readable, for traces and for writers that look at a new node's origin.
void Remover::disconnect(NodeId node) {
  editor_.set_live(node, false);
  if (graph_.operands(node).empty()) removed_leaves_.push_back(node);
  for (const UseId use : graph_.operands(node)) {
    if (!graph_.value(use)) continue;
    editor_.unlink(use);
    release(graph_.producer(graph_.value(use)));
  }
  while (const ControlId edge = graph_.control_inputs(node).front()) {
    editor_.unlink_source(edge);
    editor_.unlink_target(edge);
    release(graph_.source(edge));
  }
}

// No search: this counts uses down, and looks at a node again each time it loses one.
[[gnu::flatten]] void Remover::collect(std::vector<NodeId>& survivors) {
  while (!released_.empty()) {
    const NodeId node = released_.back();
    released_.pop_back();
    if (!graph_.is_live(node)) continue;
    if (is_dead(node)) {
      remove(node);
    } else {
      survivors.push_back(node);
    }
  }
}

}  // namespace regraft
