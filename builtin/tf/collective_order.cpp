// The dependencies that a graph lacks for its collectives to start in one order on every device.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "builtin/tf/collective_sequence.h"
#include "builtin/tf/control_flow.h"
#include "builtin/tf/descendants.h"
#include "builtin/tf/tf.h"

namespace regraft::builtin {
namespace {

using Vertex = Dependencies::Vertex;

/// Whether a node already comes after a member of some instance, by edges of the graph itself.
class Ancestry {
 public:
  Ancestry(const Collectives& collectives, const Dependencies& dependencies,
           const std::vector<std::uint32_t>& positions)
      : dependencies_(dependencies), latest_(dependencies.size(), -1), seen_(dependencies.size()) {
    for (const std::vector<Member>& lane : collectives.lanes) {
      for (const Member& member : lane) latest_[member.node.index()] = positions[member.instance];
    }
    for (const Vertex vertex : dependencies.order()) {
      if (dependencies.instance_at(vertex)) continue;
      for (const Vertex input : dependencies.predecessors(vertex)) {
        latest_[vertex] = std::max(latest_[vertex], latest_[input]);
      }
    }
  }

  /// The search stays between the two places in the sequence, so one lane's searches never overlap.
  bool follows(NodeId node, std::int64_t position) {
    ++search_;
    for (pending_ = {node.index()}; !pending_.empty();) {
      const Vertex vertex = pending_.back();
      pending_.pop_back();
      for (const Vertex input : dependencies_.predecessors(vertex)) {
        if (latest_[input] == position) return true;
        if (latest_[input] > position && std::exchange(seen_[input], search_) != search_) {
          pending_.push_back(input);
        }
      }
    }
    return false;
  }

 private:
  const Dependencies& dependencies_;
  /// The last position of a member among a vertex and its ancestors.
  std::vector<std::int32_t> latest_;
  std::vector<std::uint32_t> seen_;
  std::uint32_t search_ = 0;
  std::vector<Vertex> pending_;
};

class CollectiveOrder {
 public:
  explicit CollectiveOrder(Session& session) : missing_(session.graph().node_limit()) {
    const Frames frames(session.graph());
    for (const RegionId region : top_level_graphs(session.graph())) {
      add_graph(session.graph(), frames, find_collectives(session, region, frames));
    }
  }

  NodeId missing_predecessor(NodeId node) const {
    return node.index() < missing_.size() ? missing_[node.index()] : NodeId();
  }

 private:
  void add_graph(const Graph& graph, const Frames& frames, const Collectives& collectives) {
    if (collectives.instances.empty()) return;
    const Dependencies dependencies(graph, frames, collectives);
    const std::vector<std::uint32_t> positions = sequence_instances(collectives, dependencies);
    const auto position = [&](const Member& member) { return positions[member.instance]; };
    Ancestry ancestry(collectives, dependencies, positions);
    for (std::vector<Member> lane : collectives.lanes) {
      std::ranges::sort(lane, {}, position);
      for (std::size_t i = 1; i < lane.size(); ++i) {
        if (ancestry.follows(lane[i].node, position(lane[i - 1]))) continue;
        missing_[lane[i].node.index()] = lane[i - 1].node;
      }
    }
  }

  std::vector<NodeId> missing_;
};

/// An instance is called by its key or, if groups share that, by both of its keys.
Datum name_instance(const std::vector<Instance>& instances, std::size_t index) {
  const Instance& instance = instances[index];
  const bool is_shared = (index > 0 && instances[index - 1].key == instance.key) ||
                         (index + 1 < instances.size() && instances[index + 1].key == instance.key);
  return is_shared ? Datum(List{instance.key, instance.group}) : Datum(instance.key);
}

void report_graph(const Graph& graph, const Frames& frames, const Collectives& collectives,
                  List& report) {
  constexpr std::size_t kMostPairs = 20'000'000;
  const std::vector<Instance>& instances = collectives.instances;
  const Dependencies dependencies(graph, frames, collectives);
  const Descendants descendants(dependencies, instances.size());
  std::size_t pairs = 0;
  for (std::size_t i = 0; i < instances.size(); ++i) {
    for (const Descendants::Run run : descendants.of(i)) pairs += run.end - run.begin;
  }
  if (pairs > kMostPairs) {
    throw Error(
        fmt::format("there are {} dependencies to list, and the limit is {}", pairs, kMostPairs));
  }

  std::vector<List> depends_on(instances.size());
  for (std::size_t earlier = 0; earlier < instances.size(); ++earlier) {
    const Datum name = name_instance(instances, earlier);
    for (const Descendants::Run run : descendants.of(earlier)) {
      for (std::uint32_t number = run.begin; number < run.end; ++number) {
        const std::size_t later = descendants.instance(number);
        if (later != earlier) depends_on[later].push_back(name);
      }
    }
  }
  for (std::size_t i = 0; i < instances.size(); ++i) {
    List nodes(instances[i].members.size());
    std::ranges::transform(instances[i].members, nodes.begin(),
                           [&](const Member& member) { return graph.label(member.node); });
    report.emplace_back(Attributes{{Symbol("instance_key"), instances[i].key},
                                   {Symbol("group_key"), instances[i].group},
                                   {Symbol("nodes"), std::move(nodes)},
                                   {Symbol("depends_on"), std::move(depends_on[i])}});
  }
}

Attributes report_dependencies(Session& session) {
  const Graph& graph = session.graph();
  const Frames frames(graph);
  List report;
  for (const RegionId region : top_level_graphs(graph)) {
    report_graph(graph, frames, find_collectives(session, region, frames), report);
  }
  return {{Symbol("collectives"), std::move(report)}};
}

}  // namespace

void register_collective_order(Registry& registry) {
  registry.function(
      "missing_predecessor(collective)",
      "The TensorFlow collective that must start just before this one and does not yet; else None.",
      [](Cached<CollectiveOrder> order, NodeId node) { return order->missing_predecessor(node); });
  registry.analysis(
      "collective-dependencies",
      "Each TensorFlow collective's keys and nodes, and the collectives it depends on.",
      report_dependencies);
}

}  // namespace regraft::builtin
