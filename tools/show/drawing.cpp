#include "tools/show/drawing.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/show/inventory.h"

namespace regraft::tools {

std::vector<Inflow> inflows(const Graph& graph, NodeId node) {
  using Kind = Picture::Arrow::Kind;
  std::vector<Inflow> edges;
  for (const UseId use : graph.operands(node)) {
    const ValueId value = graph.value(use);
    if (!value) continue;
    const NodeId source = graph.producer(value);
    edges.push_back(
        {source, Kind::Data,
         graph.outputs(source).size() > 1 ? fmt::format("[{}]", graph.position(value)) : ""});
  }
  for (const ControlId edge : graph.control_inputs(node)) {
    edges.push_back({graph.source(edge), Kind::Control});
  }
  for (const Call& call : graph.calls(node)) {
    edges.push_back({graph.result(call.region), Kind::Call, std::string(call.attribute.str())});
  }
  return edges;
}

std::size_t Drawing::box(NodeId node, Picture::Tone tone) {
  const auto [entry, is_new] = boxes_.emplace(node, picture_.boxes.size());
  if (!is_new) return entry->second;

  constexpr std::size_t kMostAttributes = 6;
  Picture::Box box{.tone = tone, .cluster = cluster_of(graph_.region(node))};
  box.is_terminal = graph_.is_hidden(node) || graph_.operands(node).empty();
  box.lines.push_back(listing_.title(node));
  if (!graph_.is_result(node)) box.lines.push_back(graph_.label(node));

  std::vector<std::string> keywords = listing_.keywords(node);
  std::erase_if(keywords, [](const std::string& keyword) { return keyword.ends_with("=_"); });
  if (keywords.size() > kMostAttributes) {
    // The last may be the device.
    keywords.erase(keywords.begin() + kMostAttributes - 1, keywords.end() - 1);
    keywords[kMostAttributes - 2] = "...";
  }
  box.lines.insert(box.lines.end(), keywords.begin(), keywords.end());
  if (graph_.outputs(node).size() == 1 && !graph_.type(graph_.output(node)).is_unknown()) {
    box.lines.push_back(shown_type(graph_, graph_.output(node)));
  }
  picture_.boxes.push_back(std::move(box));
  return entry->second;
}

std::size_t Drawing::cluster_of(RegionId region) {
  if (region == graph_.main_region()) return Picture::kTop;
  std::string path = region_path(graph_, region);
  if (const auto found = clusters_.find(path); found != clusters_.end()) return found->second;
  const NodeId owner = graph_.owner(region);
  const std::size_t parent = owner ? cluster_of(graph_.region(owner)) : Picture::kTop;
  picture_.clusters.push_back({listing_.heading(region), parent});
  return clusters_[std::move(path)] = picture_.clusters.size() - 1;
}

}  // namespace regraft::tools
