#include "engine/apply/inlining_forecast.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_internals.h"
#include "engine/graph/search.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft {
namespace {

constexpr std::size_t kEndless = SIZE_MAX;
/// Rules may mean to inline only a few levels, so they get this many nodes to show that they do
/// not.
constexpr std::size_t kNodesOfGrace = 50'000;

}  // namespace

void InliningForecast::note(RegionId region, NodeId root) {
  if (!root || !graph_.is_live(region)) return;
  if (GraphInternals(graph_).is_new(root)) {
    if (!excessive_ || graph_.node_limit() < nodes_before_excess_ + kNodesOfGrace) return;
    has_refused_ = true;
    const std::string_view name = graph_.name(excessive_);
    if (sizes_.at(excessive_) == kEndless) {
      throw Error(fmt::format("inlining '{}' never ends, since its calls are recursive", name));
    }
    throw Error(fmt::format(
        "inlining '{}' grows exponentially: its calls within calls pass the limit of {} nodes",
        name, limits::kInlinedNodes));
  }
  if (!roots_.insert(root).second) return;
  if (const std::size_t size = size_of(region); size <= limits::kInlinedNodes - nodes_) {
    nodes_ += size;
  } else if (!excessive_) {
    excessive_ = region;
    nodes_before_excess_ = graph_.node_limit();
  }
}

std::size_t InliningForecast::size_of(RegionId region) {
  // A call that meets a region in progress sees this.
  const auto enter = [this](RegionId entered) { sizes_[entered] = kEndless; };
  const auto finish = [this](RegionId finished) {
    std::size_t size = 0;
    for (const NodeId node : graph_.nodes(finished)) {
      ++size;
      for (const Call& call : graph_.calls(node)) {
        if (sizes_.at(call.region) == kEndless) return;
        size += sizes_.at(call.region);
      }
    }
    sizes_[finished] = std::min(size, limits::kInlinedNodes + 1);
  };
  visit_from(CallGraph(graph_), region,
             done_colors<RegionId>([this](RegionId other) { return sizes_.contains(other); }),
             std::pair(at_event<boost::on_discover_vertex>(enter),
                       at_event<boost::on_finish_vertex>(finish)));
  return sizes_.at(region);
}

}  // namespace regraft
