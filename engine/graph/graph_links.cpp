// The intrusive lists, and the positions that let two nodes of a list be compared in constant time.

#include "engine/graph/graph_editor.h"
#include "engine/graph/graph_tables.h"

namespace regraft {
namespace {

/// Leaves room for 2^32 nodes, and for 32 insertions at one spot before any relabelling.
constexpr std::uint64_t kSpacing = std::uint64_t{1} << 32U;

template <class Record, class IdType>
class RingEditor {
 public:
  RingEditor(std::vector<Record>& records, detail::Links<IdType> Record::*member, IdType& first)
      : records_(records), member_(member), first_(first) {}

  void insert(IdType id, IdType before) {
    if (!first_) {
      links(id) = {id, id};
      first_ = id;
      return;
    }
    const IdType next = before ? before : first_;
    const IdType previous = links(next).previous;
    links(id) = {previous, next};
    links(previous).next = id;
    links(next).previous = id;
    if (before == first_) first_ = id;
  }

  /// Gives the element that followed; absent if it was the last.
  IdType remove(IdType id) {
    const auto [previous, next] = links(id);
    const IdType following = next == first_ ? IdType() : next;
    links(previous).next = next;
    links(next).previous = previous;
    if (first_ == id) first_ = following;
    return following;
  }

 private:
  detail::Links<IdType>& links(IdType id) { return records_[id.index()].*member_; }

  std::vector<Record>& records_;
  detail::Links<IdType> Record::*member_;
  IdType& first_;
};

}  // namespace

void GraphEditor::link(NodeId node, NodeId before) {
  RingEditor(graph_.nodes_, &detail::NodeRecord::siblings, at(at(node).region).first_node)
      .insert(node, before);
  assign_position(node);
}

NodeId GraphEditor::unlink(NodeId node) {
  return RingEditor(graph_.nodes_, &detail::NodeRecord::siblings, at(at(node).region).first_node)
      .remove(node);
}

NodeId GraphEditor::next(NodeId node) const {
  const NodeId following = graph_.at(node).siblings.next;
  return following == graph_.at(graph_.region(node)).first_node ? NodeId() : following;
}

UseId GraphEditor::next(UseId use) const {
  const UseId following = graph_.at(use).siblings.next;
  return following == graph_.at(graph_.value(use)).first_use ? UseId() : following;
}

// Dietz and Sleator's relabelling: take in the following nodes until n of them have more than n^2
// labels to share, then spread them evenly. It is logarithmic, amortised.
void GraphEditor::assign_position(NodeId node) {
  const bool is_first = at(at(node).region).first_node == node;
  const std::uint64_t low = is_first ? 0 : at(at(node).siblings.previous).position;
  std::uint64_t shares = 2;
  NodeId end = next(node);
  for (; end && at(end).position - low < shares * shares; end = next(end)) ++shares;

  const std::uint64_t step = end ? (at(end).position - low) / shares : kSpacing;
  std::uint64_t position = low;
  for (NodeId moved = node; moved != end; moved = next(moved))
    at(moved).position = position += step;
}

void GraphEditor::link(UseId use, ValueId value, UseId before) {
  at(use).value = value;
  RingEditor(graph_.uses_, &detail::UseRecord::siblings, at(value).first_use).insert(use, before);
  graph_.tables_->use_tallies.note(graph_, use, true);
}

UseId GraphEditor::unlink(UseId use) {
  graph_.tables_->use_tallies.note(graph_, use, false);
  return RingEditor(graph_.uses_, &detail::UseRecord::siblings, at(at(use).value).first_use)
      .remove(use);
}

[[gnu::flatten]] void GraphEditor::place(NodeId draft, NodeId before) {
  link(draft, before);
  set_live(draft, true);
  for (const UseId use : graph_.operands(draft)) {
    if (graph_.value(use)) link(use, graph_.value(use));
  }
  mark_changed(graph_.region(draft));
}

[[gnu::flatten]] void GraphEditor::rewire(UseId use, ValueId value) {
  unlink(use);
  link(use, value);
  mark_rewired(graph_.user(use));
  forget_inferred_types(graph_.user(use));
}

void GraphEditor::link_source(ControlId edge, NodeId source, ControlId before) {
  at(edge).source = source;
  RingEditor(graph_.controls_, &detail::ControlRecord::at_source, at(source).first_control_use)
      .insert(edge, before);
}

ControlId GraphEditor::unlink_source(ControlId edge) {
  return RingEditor(graph_.controls_, &detail::ControlRecord::at_source,
                    at(at(edge).source).first_control_use)
      .remove(edge);
}

void GraphEditor::link_target(ControlId edge, NodeId target, ControlId before) {
  at(edge).target = target;
  RingEditor(graph_.controls_, &detail::ControlRecord::at_target, at(target).first_control_input)
      .insert(edge, before);
}

ControlId GraphEditor::unlink_target(ControlId edge) {
  return RingEditor(graph_.controls_, &detail::ControlRecord::at_target,
                    at(at(edge).target).first_control_input)
      .remove(edge);
}

}  // namespace regraft
