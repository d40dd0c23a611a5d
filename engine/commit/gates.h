// What a value waits for, and so what one that replaces it must wait for too.
#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/analysis/lineage.h"
#include "engine/apply/application.h"
#include "engine/graph/id_set.h"

namespace regraft {

/// A node that must have run, and be live, before a value is.
struct Gate {
  /// Ever fewer of a rule's new nodes have to wait for a gate of each kind.
  enum class Kind : std::uint8_t {
    /// A control input of the replaced node itself.
    Direct,
    /// It may be dead.
    Branch,
    /// It follows an effect or a control edge.
    Order,
    /// Its value may be fed, so only reading that will do.
    Fed,
  };

  NodeId node;
  /// Present where a control edge from the node would not stand for reading this output.
  ValueId value;
  Kind kind = Kind::Order;
};

/// Finds the gates of the values that an application replaces, and which of them a node has.
class GateFinder {
 public:
  GateFinder(const Application& application, Lineage& lineage)
      : application_(application), graph_(application.graph()), lineage_(lineage) {}

  /// Reads the application as it now is.
  void begin();
  /// Whether the application's new values are, or read, an output of this old node.
  bool is_read(NodeId node) const { return read_.contains(node); }

  /// The gates that lie just outside what goes out of use with `value`. If it is absent, those of
  /// the application's root.
  const std::vector<Gate>& gates_of(ValueId value);

  /// Looks for what `node` waits for. It may miss what is far away, which costs an edge more.
  void search_from(NodeId node, bool through_boundary = false);
  /// Adds to what was found that this output of that node is read.
  void note_reached(ValueId value);
  bool was_reached(const Gate& gate) const;
  bool was_reached(NodeId node) const { return reached_.contains(node); }

  /// The nodes that the edits make a draft wait for.
  void append_ordered_before(NodeId draft, std::vector<NodeId>& nodes) const;
  void note_order(NodeId source, NodeId draft) { ordered_.emplace(draft, source); }

 private:
  /// A place among the uses of a node's outputs.
  struct Scan {
    std::size_t output;
    decltype(std::declval<const Graph&>().uses(ValueId()).begin()) use;
  };

  Flow flow(NodeId node) const { return graph_.flow(node); }
  /// Whether the value's producer goes out of use too. If not, it may become a gate.
  bool meet(ValueId value);
  /// The gate that stands for reading the value.
  Gate gate_at(ValueId value) const;
  void enter(NodeId node, std::vector<NodeId>& next);
  bool is_used_only_inside(NodeId node);
  bool was_branch_reached(ValueId branch) const;
  ValueId selector_of(NodeId choice) const;
  void add_gate(NodeId node, ValueId value, Gate::Kind kind);

  const Application& application_;
  const Graph& graph_;
  Lineage& lineage_;

  NodeSet read_;
  NodeSet matched_;
  /// The sources of the rule's own `order` clauses: it has chosen which nodes wait for them.
  NodeSet placed_;
  std::unordered_multimap<NodeId, NodeId> ordered_;

  NodeSet inside_;
  std::unordered_map<NodeId, Scan> scans_;
  std::vector<Gate> gates_;
  /// The one of `inside_` whose own value is replaced, if the pattern has matched it.
  NodeId replaced_;
  std::vector<NodeId> scratch_;

  NodeSet reached_;
  std::vector<ValueId> reached_values_;
  /// Those of `reached_` that a control edge leads to.
  NodeSet awaited_;
};

}  // namespace regraft
