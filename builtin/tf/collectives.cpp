#include "builtin/tf/collectives.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "builtin/tf/devices.h"
#include "builtin/tf/guards.h"

namespace regraft::builtin {
namespace {

struct CollectiveOp {
  Symbol op;
  /// The operand that is the group key, before the instance key. Absent if both are attributes.
  std::optional<std::size_t> group_operand;
};

/// `CollectiveReduce` comes first.
const std::vector<CollectiveOp>& collective_ops() {
  static const std::vector<CollectiveOp> ops = {
      {Symbol("CollectiveReduce")},         {Symbol("CollectiveGather")},
      {Symbol("CollectiveBcastSend")},      {Symbol("CollectiveBcastRecv")},
      {Symbol("CollectiveReduceV2"), 2},    {Symbol("CollectiveGatherV2"), 2},
      {Symbol("CollectiveAllToAllV2"), 2},  {Symbol("CollectiveReduceScatterV2"), 2},
      {Symbol("CollectiveBcastSendV2"), 2}, {Symbol("CollectiveBcastRecvV2"), 1},
  };
  return ops;
}

struct Found {
  NodeId node;
  Symbol device;
  std::int64_t key = 0;
  std::int64_t group = 0;
};

class Finder {
 public:
  explicit Finder(Session& session) : session_(session), graph_(session.graph()) {}

  std::vector<Found> find(RegionId region) {
    const Datum which = session_.param("ops");
    if (!which.is_none() && which != Datum("all") && which != Datum("reduce")) {
      throw Error(R"(the param ops must be "all" or "reduce")");
    }
    const std::span<const CollectiveOp> ops(collective_ops().data(),
                                            which == Datum("reduce") ? 1 : collective_ops().size());
    std::vector<Found> all;
    for (const NodeId node : graph_.nodes(region)) {
      const auto op = std::ranges::find(ops, graph_.op(node), &CollectiveOp::op);
      if (op == ops.end()) continue;
      if (const std::optional<Found> found = read(node, *op)) all.push_back(*found);
    }
    return all;
  }

 private:
  std::optional<Found> read(NodeId node, const CollectiveOp& op) {
    static const Symbol kInstanceKey("instance_key");
    static const Symbol kGroupKey("group_key");
    const Symbol device = devices_.of(graph_, node);
    if (!op.group_operand) {
      return Found{node, device, key_attribute(node, kInstanceKey), key_attribute(node, kGroupKey)};
    }
    const std::optional<std::int64_t> group = key_operand(node, *op.group_operand);
    const std::optional<std::int64_t> key = key_operand(node, *op.group_operand + 1);
    if (group && key) return Found{node, device, *key, *group};
    session_.warn(
        fmt::format("'{}' is left unordered: its keys are not constants", graph_.label(node)));
    return std::nullopt;
  }

  std::int64_t key_attribute(NodeId node, Symbol name) const {
    const Datum key = graph_.attribute(node, name);
    if (key.is(Datum::Kind::Int)) return key.as_int();
    throw Error(fmt::format("the collective '{}' has no {}", graph_.label(node), name.str()));
  }

  std::optional<std::int64_t> key_operand(NodeId node, std::size_t position) {
    const ValueId value = identities_.skip(graph_, graph_.operand(node, position));
    const std::optional<Tensor> key = value ? graph_.constant(value) : std::nullopt;
    if (!key || key->size() != 1 || !is_integer(key->dtype())) return std::nullopt;
    return key->int_at(0);
  }

  Session& session_;
  const Graph& graph_;
  Devices devices_;
  IdentitySkipper identities_;
};

std::pair<std::int64_t, std::uint32_t> key_and_device(const Found& found) {
  return {found.key, found.device.id()};
}

/// Also checks that a key names one node on each device.
std::vector<std::pair<NodeId, NodeId>> find_waits(const Graph& graph, std::vector<Found> all) {
  static const Symbol kWaitFor("wait_for");
  std::ranges::stable_sort(all, {}, key_and_device);
  if (const auto twin = std::ranges::adjacent_find(all, {}, key_and_device); twin != all.end()) {
    throw Error(fmt::format("the collectives '{}' and '{}' on {} have the same instance_key {}",
                            graph.label(twin[0].node), graph.label(twin[1].node),
                            twin->device.str(), twin->key));
  }
  const Symbol reduce = collective_ops().front().op;
  std::vector<std::pair<NodeId, NodeId>> waits;
  for (const Found& waiter : all) {
    if (graph.op(waiter.node) != reduce) continue;
    for (const std::int64_t key : graph.attribute(waiter.node, kWaitFor).as_ints()) {
      const std::pair wanted(key, waiter.device.id());
      const auto awaited = std::ranges::lower_bound(all, wanted, {}, key_and_device);
      if (awaited == all.end() || key_and_device(*awaited) != wanted ||
          graph.op(awaited->node) != reduce) {
        throw Error(
            fmt::format("'{}' waits for instance_key {}, which no CollectiveReduce on {} has",
                        graph.label(waiter.node), key, waiter.device.str()));
      }
      waits.emplace_back(awaited->node, waiter.node);
    }
  }
  return waits;
}

}  // namespace

Collectives find_collectives(Session& session, RegionId region, const Frames& frames) {
  const Graph& graph = session.graph();
  std::vector<Found> all = Finder(session).find(region);
  Collectives collectives{.region = region, .waits = find_waits(graph, all)};
  if (all.empty()) return collectives;

  const Guards guards(graph, region);
  std::map<std::tuple<std::uint32_t, FrameId, Guards::Guard>, std::uint32_t> lanes;
  std::vector<Instance>& instances = collectives.instances;
  std::ranges::stable_sort(all, {},
                           [](const Found& found) { return std::pair(found.key, found.group); });
  for (const Found& found : all) {
    if (instances.empty() || instances.back().key != found.key ||
        instances.back().group != found.group) {
      instances.push_back({.key = found.key, .group = found.group});
    }
    const auto [lane, is_new] = lanes.try_emplace(
        {found.device.id(), frames.of(found.node), guards.of(found.node)}, lanes.size());
    if (is_new) collectives.lanes.emplace_back();
    const Member member{found.node, static_cast<std::uint32_t>(instances.size() - 1), lane->second};
    instances.back().members.push_back(member);
    collectives.lanes[member.lane].push_back(member);
  }
  return collectives;
}

}  // namespace regraft::builtin
