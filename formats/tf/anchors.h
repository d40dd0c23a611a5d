#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "regraft/rewriter.h"

namespace regraft::tf {

/// Ties a new node without inputs to the loop and the branch that a rule's root is in. Left alone,
/// it would run once, outside any loop and whichever way a branch goes.
class Anchors {
 public:
  /// Absent if the root is in no loop or branch.
  NodeId find(Context& context);

 private:
  /// How many loops are around a node's outputs, and how many choices they depend on.
  struct Nesting {
    int loops = 0;
    int branches = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): misfires
    friend auto operator<=>(const Nesting& a, const Nesting& b) = default;
  };
  /// The input of a node that is nested deepest. `value` is absent for a control edge.
  struct Input {
    NodeId node;
    ValueId value;
    Nesting nesting;
  };

  void resolve(const Graph& graph, NodeId root);
  Input deepest_input(const Graph& graph, NodeId node) const;
  Nesting nesting_after(const Graph& graph, NodeId node) const;

  /// By node. Rewrites leave a node in its loop and its branch, so entries stay true.
  std::vector<std::optional<Nesting>> known_;
};

}  // namespace regraft::tf
