#include "engine/commit/order_keeper.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"
#include "regraft/error.h"

namespace regraft {

void OrderKeeper::admit(NodeId source, NodeId target) {
  constexpr std::size_t kFirstBudget = 32;
  const NodeId holder = graph_.ancestor_in(graph_.region(source), target);
  if (!holder) {
    throw Skip(
        fmt::format("{} is out of the scope of {}", graph_.label(source), graph_.label(target)));
  }
  if (graph_.precedes(source, holder) || graph_.is_back_edge(source, holder)) return;
  if (source == holder) refuse_cycle(source, holder);

  for (std::size_t budget = kFirstBudget;; budget *= 2) {
    if (search(Direction::Backward, source, holder, budget)) return move_found(holder);
    if (search(Direction::Forward, holder, source, budget)) return move_found(editor_.next(source));
  }
}

bool OrderKeeper::search(Direction direction, NodeId start, NodeId goal, std::size_t budget) {
  constexpr std::size_t kOperandsPerStep = 8;
  const GraphInternals internals(graph_);
  const bool backward = direction == Direction::Backward;
  found_.clear();
  found_.insert(start);
  std::size_t expanded = 0;
  close_over(found_, scratch_, [&](NodeId node, std::vector<NodeId>& neighbours) {
    // A wide node counts as many, or each of its many outputs would pay for all of its operands.
    expanded += backward ? graph_.operands(node).size() / kOperandsPerStep : 0;
    if (expanded++ > budget) return;
    if (backward) {
      internals.append_predecessors(node, neighbours);
    } else {
      internals.append_successors(node, neighbours);
    }
    if (std::ranges::count(neighbours, goal) > 0) refuse_cycle(goal, start);
    std::erase_if(neighbours,
                  [&](NodeId other) { return graph_.precedes(goal, other) != backward; });
  });
  return expanded <= budget + 1;
}

void OrderKeeper::move_found(NodeId before) {
  scratch_.assign(found_.begin(), found_.end());
  std::ranges::sort(scratch_, [this](NodeId a, NodeId b) { return graph_.precedes(a, b); });
  for (const NodeId node : scratch_) journal_.move(node, before);
}

void OrderKeeper::refuse_cycle(NodeId a, NodeId b) const {
  // A node of the file is one that the user can look up.
  const NodeId named = GraphInternals(graph_).is_new(a) ? b : a;
  throw Skip(fmt::format("would close a cycle through {}", graph_.label(named)));
}

}  // namespace regraft
