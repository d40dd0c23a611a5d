// What a build with REGRAFT_CHECKING does beside its work. Any other build does nothing here.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/run/worklist.h"

namespace regraft {
class Committer;
}

namespace regraft::checking {

#ifdef REGRAFT_CHECKING
inline constexpr bool kEnabled = true;
#else
inline constexpr bool kEnabled = false;
#endif

/// Aborts, naming `rule`, if the graph breaks an invariant. So that no run becomes quadratic, a
/// large graph is checked only once in as many applications as it has nodes.
void after_application(const Graph& graph, std::string_view rule);
void after_run(const Graph& graph);
/// Puts a plain application through the checks that it would go without.
void before_commit(Committer& committer);

/// Aborts if the index has a rule for a node that is not among those `tried`.
void after_settling(const Graph& graph, const RuleIndex& index, std::span<const NodeId> tried);

bool shuffles();
/// Puts a sweep in an order that depends on the seed in the variable REGRAFT_SHUFFLE, if it is set.
void shuffle(std::vector<Census::Entry>& sweep, const Graph& graph);

}  // namespace regraft::checking
