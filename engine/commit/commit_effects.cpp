// The steps of a commit that concern nodes whose effect a new node takes over.

#include <algorithm>
#include <vector>

#include "engine/commit/committer.h"

namespace regraft {

// A replaceable node stays while nothing reads it, but goes when a rule that has matched it takes
// away its last use.
void Committer::choose_replaced_effects() {
  replaced_effects_.clear();
  if (losers_.empty() && removed_.empty()) return;
  const auto is_candidate = [this](NodeId node) { return application_.is_replaceable(node); };
  const NodeId root = application_.root();
  if (std::ranges::none_of(application_.matched(), is_candidate) && !(root && is_candidate(root))) {
    return;
  }
  std::vector<NodeId> nodes(application_.matched().begin(), application_.matched().end());
  nodes.push_back(root);
  std::ranges::sort(nodes, [this](NodeId a, NodeId b) { return graph_.precedes(b, a); });

  NodeSet& going = replaced_effects_;
  for (const NodeId node : nodes) {
    bool loses_use = std::ranges::count(losers_, node) > 0;
    bool is_used = !graph_.control_uses(node).empty();
    for (const ValueId value : graph_.outputs(node)) {
      for (const UseId use : graph_.uses(value)) {
        (going.contains(graph_.user(use)) ? loses_use : is_used) = true;
      }
    }
    const bool may_go = is_candidate(node) || !graph_.has_side_effects(node);
    if (removed_.contains(node) ||
        (loses_use && !is_used && may_go && !graph_.is_parameter(node))) {
      going.insert(node);
    }
  }
}

}  // namespace regraft
