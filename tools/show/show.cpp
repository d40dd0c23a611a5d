// `show`: a graph, or a part of it, as text or as a picture.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/access.h"
#include "tools/show/drawing.h"
#include "tools/show/inventory.h"
#include "tools/text.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

std::vector<NodeId> producers(const Graph& graph, NodeId node) {
  std::vector<NodeId> nodes;
  for (const Inflow& edge : inflows(graph, node)) {
    if (edge.kind != Picture::Arrow::Kind::Call) nodes.push_back(edge.source);
  }
  return nodes;
}

std::vector<NodeId> consumers(const Graph& graph, NodeId node) {
  std::vector<NodeId> nodes;
  for (const ValueId value : graph.outputs(node)) {
    for (const UseId use : graph.uses(value)) nodes.push_back(graph.user(use));
  }
  for (const ControlId edge : graph.control_uses(node)) nodes.push_back(graph.target(edge));
  return nodes;
}

/// The nodes within `depth` steps of `start`.
Selection reach(const Graph& graph, NodeId start, std::size_t depth,
                std::vector<NodeId> (*step)(const Graph&, NodeId)) {
  Selection reached(graph.node_limit());
  reached[start.index()] = true;
  for (std::vector<NodeId> ring = {start}; depth > 0 && !ring.empty(); --depth) {
    for (const NodeId node : std::exchange(ring, {})) {
      for (const NodeId next : step(graph, node)) {
        if (!reached[next.index()]) ring.push_back(next);
        reached[next.index()] = true;
      }
    }
  }
  return reached;
}

/// What feeds the node and what it feeds, with the inputs and constants that those read.
Selection around(const Graph& graph, NodeId centre, std::size_t depth) {
  if (!centre) return Selection(graph.node_limit(), true);
  Selection selection = reach(graph, centre, depth, producers);
  // A pattern grows upward, and users soon fan out over the whole graph.
  constexpr std::size_t kDeepestBelow = 2;
  const Selection below = reach(graph, centre, std::min(depth, kDeepestBelow), consumers);
  for (std::size_t index = 0; index < selection.size(); ++index) {
    if (!selection[index] && !below[index]) continue;
    selection[index] = true;
    if (graph.is_result(NodeId(index))) continue;
    for (const NodeId source : producers(graph, NodeId(index))) {
      if (producers(graph, source).empty()) selection[source.index()] = true;
    }
  }
  return selection;
}

void append_values(std::string& text, std::string_view title, const Graph& graph,
                   const std::vector<ValueId>& values) {
  constexpr std::size_t kMostShown = 20;
  append(text, "# {}:{}\n", title, values.empty() ? " none" : "");
  for (std::size_t i = 0; i < std::min(values.size(), kMostShown); ++i) {
    append(text, "#   {}: {}\n", printable(graph.label(values[i])),
           printable(shown_type(graph, values[i])));
  }
  if (values.size() > kMostShown) append(text, "#   and {} more\n", values.size() - kMostShown);
}

void append_op_counts(std::string& text, const Graph& graph) {
  std::map<std::string_view, std::size_t> by_name;
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region)) {
      if (!graph.is_hidden(node)) ++by_name[graph.op(node).str()];
    }
  }
  std::vector<std::pair<std::string_view, std::size_t>> counts(by_name.begin(), by_name.end());
  std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });

  constexpr std::size_t kWidth = 80;
  std::string line = "# ops:";
  for (const auto& entry : counts) {
    const std::string item = fmt::format(" {} {}{}", printable(entry.first), entry.second,
                                         &entry == &counts.back() ? "" : ",");
    if (line.size() + item.size() > kWidth) append(text, "{}\n", std::exchange(line, "#  "));
    line += item;
  }
  append(text, "{}\n", line);
}

std::string summary(const Graph& graph) {
  std::string text = fmt::format("# {}", graph.dialect_name());
  if (const int opset = opset_of(graph)) append(text, ", opset {}", opset);
  append(text, ", {}", counted(graph.node_count(), "node"));
  if (const std::size_t regions = graph.regions().size(); regions > 1) {
    append(text, " in {} graphs", regions);
  }
  text += '\n';

  std::vector<ValueId> inputs;
  for (const NodeId node : inputs_of(graph, graph.main_region())) {
    if (const ValueId value = graph.output(node)) inputs.push_back(value);
  }
  append_values(text, "inputs", graph, inputs);
  std::vector<ValueId> outputs;
  for (const UseId use : graph.operands(graph.result(graph.main_region()))) {
    if (const ValueId value = graph.value(use)) outputs.push_back(value);
  }
  append_values(text, "outputs", graph, outputs);
  append_op_counts(text, graph);
  return text;
}

}  // namespace

std::string show(const Model& model, const Focus& focus) {
  const Graph& graph = api::Access::graph(model);
  const Listing listing(graph, Listing::Style::Pattern);
  const NodeId centre = focus.node.empty() ? NodeId() : listing.find(focus.node);
  std::string text =
      fmt::format("{}\n{}", summary(graph), listing.text(around(graph, centre, focus.depth)));
  if (centre && !graph.is_hidden(centre)) {
    append(text, "\n# As a pattern:\nmatch {}\n",
           listing.pattern(centre, reach(graph, centre, focus.depth, producers)));
  }
  return text;
}

void draw(const Model& model, const Focus& focus, const std::filesystem::path& picture) {
  const Graph& graph = api::Access::graph(model);
  Picture result;
  Drawing::Clusters clusters;
  Drawing drawing(graph, result, clusters);
  const NodeId centre = focus.node.empty() ? NodeId() : drawing.listing().find(focus.node);
  const Selection selection = around(graph, centre, focus.depth);

  std::vector<NodeId> nodes = all_nodes(graph);
  std::erase_if(nodes, [&](NodeId node) { return !selection[node.index()]; });
  for (const NodeId node : nodes) {
    const bool is_op = !graph.is_hidden(node) && !graph.operands(node).empty();
    const Picture::Tone usual = is_op ? Picture::Tone::Plain : Picture::Tone::Faint;
    drawing.box(node, node == centre ? Picture::Tone::Focus : usual);
  }
  for (const NodeId node : nodes) {
    for (const Inflow& edge : inflows(graph, node)) {
      if (!selection[edge.source.index()]) continue;
      result.arrows.push_back({drawing.box(edge.source), drawing.box(node), edge.kind,
                               Picture::Tone::Plain, edge.label});
    }
  }
  write_picture(result, picture, {&model});
}

}  // namespace regraft::tools
