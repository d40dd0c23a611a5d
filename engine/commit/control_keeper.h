#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/commit/gates.h"
#include "engine/commit/stand_ins.h"

namespace regraft {

/// Adds to an application the control edges that make each new value run when the one that it
/// replaces would have: after the same effects, and only in the same branch and loop.
class ControlKeeper {
 public:
  ControlKeeper(Application& application, Lineage& lineage, StandIns& stand_ins)
      : application_(application),
        graph_(application.graph()),
        dialect_(GraphInternals(graph_).dialect()),
        lineage_(lineage),
        gates_(application, lineage),
        stand_ins_(stand_ins) {}

  /// Throws `Skip` where no edge can do that.
  void plan();

 private:
  /// How many kinds of gate a node waits for, counted from the first.
  using Need = int;

  void keep(ValueId old_value, ValueId new_value, UseId only_use);
  void keep_without_values();
  void keep_successors(NodeId old_node, NodeId heir);
  void check_fed_values(ValueId new_value) const;
  void gate_old_value(ValueId old_value, ValueId new_value, UseId only_use);

  // lazy_calls.cpp
  void keep_calls_waiting();
  void wait_for_operands(NodeId call);
  NodeId apart_from_operands(NodeId source, NodeId draft);
  bool calls_the_same(NodeId a, NodeId b) const;
  bool stands_for_outline(NodeId call) const;

  void serve(NodeId old_node, ValueId old_value);
  void gate_drafts(NodeId heir);
  Need need_of(NodeId draft) const;
  void wait_for(NodeId draft, Need need);
  void wait_for(NodeId draft, std::span<const Gate> missing, Need need);
  void depend(NodeId source, NodeId draft);
  NodeId source_for(const Gate& gate);

  Application& application_;
  const Graph& graph_;
  const Dialect& dialect_;
  Lineage& lineage_;
  GateFinder gates_;
  StandIns& stand_ins_;

  /// The gates at hand.
  std::span<const Gate> wanted_;
  /// The node whose gates those are, if they are the same for all its outputs.
  NodeId serving_;
  /// Which of them each draft is known to wait for.
  std::unordered_map<NodeId, Need> served_;
  /// The nodes that wait for all of them, on behalf of many drafts.
  std::map<Need, NodeId> barriers_;
  std::unordered_map<ValueId, NodeId> readers_;
  bool inlines_control_flow_ = false;
};

}  // namespace regraft
