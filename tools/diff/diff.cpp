// `diff`: the changes between two graphs, as text and as a picture.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "api/access.h"
#include "tools/diff/changes.h"
#include "tools/show/drawing.h"
#include "tools/show/inventory.h"
#include "tools/text.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

using Tone = Picture::Tone;

std::string totals(const Changes& changes) {
  const auto removed = std::ranges::count(changes.nodes, NodeId(), &Change::after);
  const auto added = std::ranges::count(changes.nodes, NodeId(), &Change::before);
  return fmt::format("{} removed, {} added, {} changed", removed, added,
                     std::ssize(changes.nodes) - removed - added);
}

std::string describe(const Graph& before, const Graph& after, const Changes& changes) {
  const Listing old_listing(before, Listing::Style::Faithful);
  const Listing new_listing(after, Listing::Style::Faithful);
  const bool has_headings = before.regions().size() > 1 || after.regions().size() > 1;
  // By the region's path, which puts the main graph first.
  std::map<std::string, std::string> sections;
  for (const Change& change : changes.nodes) {
    const Graph& graph = change.after ? after : before;
    const Listing& listing = change.after ? new_listing : old_listing;
    const NodeId node = change.after ? change.after : change.before;
    std::string& section = sections[region_path(graph, graph.region(node))];
    if (section.empty() && has_headings) {
      append(section, "# {}\n", listing.heading(graph.region(node)));
    }
    if (change.aspects.empty()) {
      append(section, "{} {}\n", change.after ? '+' : '-', listing.line(node));
    } else {
      append(section, "~ {}\n    was {}\n    differs in {}\n", listing.line(node),
             old_listing.line(change.before), fmt::join(change.aspects, ", "));
    }
  }
  std::string text;
  for (const auto& section : sections) text += section.second;
  return text;
}

/// Lays one graph over the other, and draws what differs with its nearest neighbours.
class Overlay {
 public:
  Overlay(const Graph& before, const Graph& after, const Changes& changes)
      : changes_(changes),
        before_(before, picture_, clusters_),
        after_(after, picture_, clusters_) {
    picture_.caption = totals(changes) + " (red, green, yellow)";
    for (const Change& change : changes.nodes) {
      if (!change.after) {
        before_.box(change.before, Tone::Removed);
      } else {
        after_.box(change.after, change.before ? Tone::Changed : Tone::Added);
      }
    }
    for (const Change& change : changes.nodes) {
      if (!change.after) continue;
      std::vector<std::string>& lines = picture_.boxes[after_.box(change.after)].lines;
      if (change.before) lines.push_back(fmt::format("({})", fmt::join(change.aspects, ", ")));
    }
    for (const NodeId node : targets()) connect(changes.predecessors[node.index()], node);
    for (const Change& change : changes.nodes) {
      if (!change.after) connect(change.before, NodeId());
    }
  }

  const Picture& picture() const { return picture_; }

 private:
  /// The nodes of the later graph that differ, or read one that was added.
  std::set<NodeId> targets() const {
    const Graph& graph = after_.graph();
    std::set<NodeId> nodes;
    for (const Change& change : changes_.nodes) {
      if (change.after) nodes.insert(change.after);
      if (change.before) continue;
      for (const ValueId value : graph.outputs(change.after)) {
        for (const UseId use : graph.uses(value)) nodes.insert(graph.user(use));
      }
    }
    return nodes;
  }

  std::size_t old_box(NodeId node) {
    const NodeId successor = changes_.successors[node.index()];
    return successor ? after_.box(successor) : before_.box(node);
  }

  /// Draws the edges into a node, which may be absent from either graph.
  void connect(NodeId old_node, NodeId new_node) {
    // Each edge, with how often it stood before and stands after.
    std::map<std::tuple<std::size_t, Picture::Arrow::Kind, std::string>, std::pair<int, int>> edges;
    if (old_node) {
      for (const Inflow& edge : inflows(before_.graph(), old_node)) {
        ++edges[{old_box(edge.source), edge.kind, edge.label}].first;
      }
    }
    if (new_node) {
      for (const Inflow& edge : inflows(after_.graph(), new_node)) {
        ++edges[{after_.box(edge.source), edge.kind, edge.label}].second;
      }
    }
    const std::size_t target = new_node ? after_.box(new_node) : before_.box(old_node);
    for (const auto& [edge, counts] : edges) {
      const auto& [source, kind, label] = edge;
      const Tone excess = counts.first > counts.second ? Tone::Removed : Tone::Added;
      for (int nth = 0; nth < std::max(counts.first, counts.second); ++nth) {
        const bool is_kept = nth < std::min(counts.first, counts.second);
        picture_.arrows.push_back({source, target, kind, is_kept ? Tone::Faint : excess, label});
      }
    }
  }

  const Changes& changes_;
  Picture picture_;
  Drawing::Clusters clusters_;
  Drawing before_;
  Drawing after_;
};

}  // namespace

Answer diff(const Model& before, const Model& after, const std::filesystem::path& picture) {
  const Graph& old_graph = api::Access::graph(before);
  const Graph& new_graph = api::Access::graph(after);
  if (old_graph.dialect_name() != new_graph.dialect_name()) {
    throw Error(fmt::format("cannot compare a graph of dialect {} with one of {}",
                            old_graph.dialect_name(), new_graph.dialect_name()));
  }
  const Changes changes = changes_between(old_graph, new_graph);
  if (!picture.empty()) {
    write_picture(Overlay(old_graph, new_graph, changes).picture(), picture, {&before, &after});
  }

  std::string text;
  if (opset_of(old_graph) != opset_of(new_graph)) {
    append(text, "~ opset {}, was {}\n", opset_of(new_graph), opset_of(old_graph));
  }
  if (changes.nodes.empty() && text.empty()) return {"no differences\n"};
  append(text, "{}{}\n", describe(old_graph, new_graph, changes), totals(changes));
  return {text, false};
}

}  // namespace regraft::tools
