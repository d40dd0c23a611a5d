// Ops by which devices exchange data.

#include <algorithm>
#include <array>
#include <set>

#include "engine/graph/dialect.h"
#include "formats/hlo/inference/site.h"
#include "regraft/graph.h"

namespace regraft::hlo {
namespace {

/// A header that gives no count leaves it to the compiler's options, so 1 stands for unknown.
std::int64_t count_in_header(const Site& site, std::string_view key) {
  const Datum count = site.graph().module_attribute(key);
  return count.is(Datum::Kind::Int) ? std::max<std::int64_t>(count.as_int(), 1) : 1;
}

/// What the numbers in a collective's groups count.
struct Devices {
  /// How many numbers there are.
  std::int64_t ids = 1;
  /// How many devices each stands for.
  std::int64_t per_id = 1;
};

/// With a channel, the numbers are of partitions.
Devices replicas_or_partitions(const Site& site) {
  const bool has_channel = site.find("channel_id") != nullptr;
  return {count_in_header(site, has_channel ? "num_partitions" : "replica_count")};
}

/// With a channel, every partition of a replica takes part, unless the numbers are global.
Devices replicas_or_all(const Site& site) {
  const std::int64_t replicas = count_in_header(site, "replica_count");
  const std::int64_t partitions = count_in_header(site, "num_partitions");
  const bool has_channel = site.find("channel_id") != nullptr;
  if (!site.flag("use_global_device_ids")) return {replicas, has_channel ? partitions : 1};
  const Datum* const groups = site.find("replica_groups");
  site.require(has_channel && groups != nullptr && *groups != Datum(List()),
               "needs a channel and replica groups to use global device ids");
  return {times(replicas, partitions)};
}

void require_each_id_once(const Site& site, const List& groups, std::size_t count) {
  std::vector<bool> seen(count);
  for (const Datum& group : groups) {
    for (const std::int64_t id : group.as_ints()) {
      site.require(is_below(id, count) && !seen[id],
                   "needs replica groups that hold each number from 0 to {} once", count - 1);
      seen[id] = true;
    }
  }
}

enum class Groups : bool { MayDiffer, OfOneSize };

/// The number of devices in a group; 1 if that is unknown.
std::int64_t group_size(const Site& site, Devices devices, Groups sizes = Groups::OfOneSize) {
  const Datum* const value = site.find("replica_groups");
  if (value != nullptr && !value->is(Datum::Kind::List)) return 1;
  if (value == nullptr || value->as_list().empty()) return times(devices.ids, devices.per_id);
  const List& groups = value->as_list();
  const std::int64_t first = std::ssize(groups.front().as_list());
  std::int64_t count = 0;
  for (const Datum& group : groups) {
    const std::int64_t size = std::ssize(group.as_list());
    site.require(size > 0, "has an empty replica group");
    site.require(sizes == Groups::MayDiffer || size == first, "needs replica groups of one size");
    count += size;
  }
  // Groups that are copied from the file may name thousands of devices, in thousands of places.
  if (!value->spelling()) require_each_id_once(site, groups, count);
  site.require(devices.ids == 1 || count == devices.ids,
               "has {} members in its replica groups, but the module has {}", count, devices.ids);
  return times(first, devices.per_id);
}

Type each_operand(const Site& site) {
  site.array(0);
  return like_operands(site);
}

/// The reducer of floats may have another precision than they.
void require_reducer(const Site& site) {
  const Graph& graph = site.graph();
  const auto parameters = graph.parameters(site.attribute("to_apply").as_region());
  Type scalar = Type::scalar(site.array(0).dtype());
  if (!parameters.empty()) {
    const DType own = graph.type(graph.output(parameters.front())).dtype();
    if (site.operand_count() > 1 || (is_among(own, kFloat) && is_among(scalar.dtype(), kFloat))) {
      scalar = Type::scalar(own);
    }
  }
  site.require_reducer("to_apply", {&scalar, 1});
}

Type all_reduce(const Site& site) {
  site.verify(site.integer("channel_id", 1) > 0, "needs a channel above 0");
  group_size(site, replicas_or_all(site), Groups::MayDiffer);
  require_reducer(site);
  return each_operand(site);
}

enum class Direction : bool { Gather, Scatter };

/// By how much the stated result differs from the first operand; 0 if nothing is stated.
std::int64_t stated_factor(const Site& site, Direction direction) {
  const Type x = site.array(0);
  const Type result =
      site.stated().elements().empty() ? site.stated() : site.stated().elements()[0];
  if (!result.has_rank() || result.dims().size() != x.dims().size()) return 0;
  const std::size_t axis = site.axis(x.dims().size());
  std::int64_t whole = result.dims()[axis].size();
  std::int64_t part = x.dims()[axis].size();
  if (direction == Direction::Scatter) std::swap(whole, part);
  return part == 0 ? 1 : std::max<std::int64_t>(whole / part, 1);
}

Type rescale(const Site& site, Direction direction) {
  std::int64_t factor = group_size(site, replicas_or_all(site));
  if (factor == 1) factor = stated_factor(site, direction);
  if (site.stated().is_unknown() && factor == 0) return {};
  factor = std::max<std::int64_t>(factor, 1);
  std::vector<Type> results;
  for (std::size_t i = 0; i < site.operand_count(); ++i) {
    const Type x = site.array(i);
    Dims dims = dims_of(x);
    Dim& dim = dims[site.axis(dims.size())];
    site.require(direction == Direction::Gather || !has_size(dim) || dim.size() % factor == 0,
                 "cannot divide {} among {} devices", x, factor);
    dim = resized(dim,
                  direction == Direction::Gather ? times(dim.size(), factor) : dim.size() / factor);
    results.push_back(site.make(x.dtype(), dims));
  }
  return one_or_tuple(results);
}

Type all_gather(const Site& site) {
  site.array(0);
  return rescale(site, Direction::Gather);
}

Type reduce_scatter(const Site& site) {
  require_reducer(site);
  return rescale(site, Direction::Scatter);
}

Type all_to_all(const Site& site) {
  const std::int64_t size = group_size(site, replicas_or_partitions(site));
  const Type x = site.array(0);
  if (site.find("dimensions") != nullptr) {
    const Dim dim = x.dims()[site.axis(x.dims().size())];
    site.require(site.operand_count() == 1, "takes one operand if it has 'dimensions'");
    site.require(!has_size(dim) || dim.size() % size == 0, "cannot divide {} among {} devices", x,
                 size);
    return x;
  }
  site.require(size == 1 || site.operand_count() == static_cast<std::size_t>(size),
               "needs an operand for each of {} devices", size);
  for (std::size_t i = 1; i < site.operand_count(); ++i) site.require_type(i, x);
  return Type::tuple(site.types());
}

Type sketch_all_to_all(const Site& site) {
  return site.find("dimensions") != nullptr ? site.type(0) : Type::tuple(site.types());
}

Type ragged_all_to_all(const Site& site) {
  group_size(site, replicas_or_partitions(site));
  const Type offsets = site.array(2, kInteger);
  for (std::size_t i = 3; i < site.operand_count(); ++i) site.same_dims(offsets, site.array(i));
  return site.array(1);
}

Type collective_permute(const Site& site) {
  // In this form it writes slices of its first operand into its second.
  if (site.find("slice_sizes") != nullptr) {
    site.require(site.operand_count() == 4, "takes four operands if it has 'slice_sizes'");
    return site.type(1);
  }
  const std::int64_t ids = replicas_or_partitions(site).ids;
  std::array<std::set<std::int64_t>, 2> ends;
  for (const Datum& pair : site.attribute("source_target_pairs").as_list()) {
    site.require(pair.as_list().size() == 2, "needs pairs of a source and a target");
    for (std::size_t end = 0; end < 2; ++end) {
      const std::int64_t id = pair.as_list()[end].as_int();
      site.require(id >= 0 && (ids == 1 || id < ids), "names device {}, which is not there", id);
      site.require(ends[end].insert(id).second, "has {} as a {} twice", id,
                   end == 0 ? "source" : "target");
    }
  }
  return each_operand(site);
}

Type device_number(const Site& /*site*/) { return Type::scalar(DType::U32); }

constexpr std::array kCollectivesRules = std::to_array<ShapeRule>({
    {"AllReduce", all_reduce, like_operands},
    {"AllGather", all_gather},
    {"ReduceScatter", reduce_scatter},
    {"AllToAll", all_to_all, sketch_all_to_all},
    {"RaggedAllToAll", ragged_all_to_all},
    {"CollectiveBroadcast", each_operand, like_operands},
    {"CollectivePermute", collective_permute, like_operands},
    {"PartitionId ReplicaId", device_number},
});

}  // namespace

std::span<const ShapeRule> collective_rules() { return kCollectivesRules; }

}  // namespace regraft::hlo
