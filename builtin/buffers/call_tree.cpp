#include "builtin/buffers/call_tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::builtin {

CallTree::CallTree(const Graph& graph)
    : graph_(graph), leaves_(graph), slots_(graph.value_limit()) {
  struct Frame {
    CopyId copy;
    std::size_t next_site = 0;
  };
  std::vector<Frame> path{{add_copy(graph.main_region(), {}, nullptr)}};
  while (!path.empty()) {
    Frame& frame = path.back();
    Layout& layout = layouts_.at((*this)[frame.copy].region);
    if (frame.next_site < layout.aliases.call_sites.size()) {
      const CallSite& site = layout.aliases.call_sites[frame.next_site++];
      path.push_back({add_copy(site.region, frame.copy, &site)});
    } else {
      layout.is_open = false;
      path.pop_back();
    }
  }
}

CallTree::CopyId CallTree::add_copy(RegionId region, CopyId parent, const CallSite* site) {
  Layout& layout = layouts_[region];
  if (layout.is_open) {
    throw Error(fmt::format("node '{}': its call of '{}' is recursive", graph_.label(site->node),
                            graph_.name(region)));
  }
  if (layout.copies.empty()) {
    lay_out(region, layout);
  } else {
    // An empty graph counts too, or calls of it could multiply without bound.
    repeated_endpoints_ += layout.endpoint_count + 1;
  }
  if (repeated_endpoints_ > limits::kCallSiteEndpoints) {
    throw Error(fmt::format("node '{}': the call-site copies are past the limit of {} endpoints",
                            graph_.label(site->node), limits::kCallSiteEndpoints));
  }
  const CopyId copy(copies_.size());
  copies_.push_back({region, parent, site, static_cast<Slot>(slot_count_)});
  slot_count_ += layout.slot_count;
  layout.copies.push_back(copy);
  layout.is_open = true;
  return copy;
}

void CallTree::lay_out(RegionId region, Layout& layout) {
  const auto is_named = [&](ValueId value) { return !graph_.name(value).empty(); };
  for (const NodeId node : graph_.nodes(region)) {
    const bool names_outputs = std::ranges::any_of(graph_.outputs(node), is_named);
    for (const ValueId value : graph_.outputs(node)) {
      const bool is_omitted = names_outputs && !is_named(value) && graph_.uses(value).empty();
      if (is_omitted) continue;
      const std::size_t count = leaves_.find(value).count;
      slots_[value.index()] = {region, static_cast<Slot>(layout.slot_count),
                               static_cast<Slot>(count)};
      layout.slot_count += count;
      layout.endpoint_count += count;
    }
    collect_aliases(graph_, node, leaves_, layout.aliases);
  }
  const auto count_inputs = [&](NodeId node) {
    for (const UseId use : graph_.operands(node)) {
      if (graph_.value(use)) layout.endpoint_count += leaf_count(graph_.value(use));
    }
  };
  std::ranges::for_each(graph_.nodes(region), count_inputs);
  count_inputs(graph_.result(region));
}

std::span<const CallTree::CopyId> CallTree::copies_of(RegionId region) const {
  const auto layout = layouts_.find(region);
  if (layout == layouts_.end()) return {};
  return layout->second.copies;
}

CallTree::Slot CallTree::slot(CopyId copy, ValueId value) const {
  const ValueSlots& slots = slots_[value.index()];
  while ((*this)[copy].region != slots.region) copy = (*this)[copy].parent;
  return (*this)[copy].first_slot + slots.offset;
}

}  // namespace regraft::builtin
