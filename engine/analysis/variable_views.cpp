#include "engine/analysis/variable_views.h"

#include <algorithm>
#include <vector>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"
#include "regraft/buffers.h"

namespace regraft {

VariableViews::VariableViews(const Graph& graph) : graph_(graph) {
  if (!GraphInternals(graph).dialect().has_flow()) return;
  for (const RegionId region : graph.regions()) find_writes(region);
}

// An initializer or a restore follows no read, so it cannot change what a run has read.
void VariableViews::find_writes(RegionId region) {
  const GraphInternals internals(graph_);
  std::unordered_set<NodeId> after_read;
  std::vector<NodeId> inputs;
  for (const NodeId node : graph_.nodes(region)) {
    bool follows_read = false;
    if (!after_read.empty()) {
      inputs.clear();
      internals.append_predecessors(node, inputs);
      follows_read = std::ranges::any_of(inputs, [&](NodeId n) { return after_read.contains(n); });
    }
    if (follows_read) after_read.insert(node);
    for (const UseId use : graph_.operands(node)) {
      const ValueId value = graph_.value(use);
      if (!value || !is_reference(graph_, value)) continue;
      after_read.insert(node);
      if (follows_read && takes_reference(graph_, use) &&
          internals.dialect().flow(graph_, node) == Flow::Effect) {
        spread_from(value);
      }
    }
  }
}

void VariableViews::note(UseId use) {
  if (empty() || !contains(graph_.value(use)) || !may_view(graph_, use)) return;
  for (const ValueId output : graph_.outputs(graph_.user(use))) spread_from(output);
}

void VariableViews::spread_from(ValueId start) {
  const auto append_views = [this](ValueId value, std::vector<ValueId>& views) {
    if (is_reference(graph_, value)) {
      for (const UseId use : graph_.operands(graph_.producer(value))) {
        if (takes_reference(graph_, use)) views.push_back(graph_.value(use));
      }
    }
    for (const UseId use : graph_.uses(value)) {
      const bool is_view = may_view(graph_, use);
      for (const ValueId output : graph_.outputs(graph_.user(use))) {
        if (is_view || (is_reference(graph_, output) && takes_reference(graph_, use))) {
          views.push_back(output);
        }
      }
    }
  };
  std::vector<ValueId> scratch;
  visit_from(unfolding(append_views, scratch), start,
             done_colors<ValueId>([this](ValueId value) { return !value || contains(value); }),
             at_event<boost::on_discover_vertex>([this](ValueId value) { values_.insert(value); }));
}

}  // namespace regraft
