#include "engine/graph/edges/use_tallies.h"

namespace regraft {
namespace {

void count_use(const Graph& graph, UseId use, bool is_linked, UseTallies::Tally& tally) {
  const NodeId user = graph.user(use);
  if (graph.is_implicit_result(user)) return;
  if (is_linked) {
    ++tally.uses;
    ++tally.uses_by_user[user];
    return;
  }
  --tally.uses;
  if (--tally.uses_by_user[user] == 0) tally.uses_by_user.erase(user);
}

}  // namespace

const UseTallies::Tally& UseTallies::of(const Graph& graph, IdRange<ValueId> values) {
  is_counting_ = true;
  const NodeId node = graph.producer(values[0]);
  const bool is_known =
      values.size() == 1 ? of_values_.contains(values[0]) : of_nodes_.contains(node);
  Tally& tally = values.size() == 1 ? of_values_[values[0]] : of_nodes_[node];
  if (is_known) return tally;
  for (const ValueId value : values) {
    for (const UseId use : graph.uses(value)) count_use(graph, use, true, tally);
  }
  return tally;
}

void UseTallies::update(const Graph& graph, UseId use, bool is_linked) {
  const auto update_in = [&](auto& tallies, auto key) {
    const auto found = tallies.find(key);
    if (found != tallies.end()) count_use(graph, use, is_linked, found->second);
  };
  update_in(of_values_, graph.value(use));
  update_in(of_nodes_, graph.producer(graph.value(use)));
}

}  // namespace regraft
