#pragma once

#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "engine/graph/id_set.h"
#include "engine/support/callback.h"
#include "regraft/graph.h"

namespace regraft {

/// Finds nodes by op, and by the value of an attribute. It is filled only when asked, and may offer
/// a node that no longer fits.
class NodeIndex {
 public:
  using Visit = Callback<bool(NodeId)>;

  explicit NodeIndex(const Graph& graph) : graph_(graph) {}

  /// Takes in the nodes before `first_draft`. Call it before each search.
  void extend(std::size_t first_draft);
  /// These nodes' attributes may have changed.
  void note_changes(const NodeSet& nodes);

  // Each offers live nodes until `visit` gives true.
  bool visit(RegionId region, Symbol op, Visit visit) const;
  bool visit(RegionId region, Symbol op, Symbol attribute, const Datum& value, Visit visit);

 private:
  /// The nodes of one op in one region, by a hash of one attribute.
  struct Table {
    std::unordered_map<std::size_t, std::set<NodeId>> buckets;
    /// How much of the op's nodes, and of `changed_`, is in the buckets.
    std::size_t nodes_filed = 0;
    std::size_t changes_filed = 0;
  };

  std::span<const NodeId> nodes_of(RegionId region, Symbol op) const;

  const Graph& graph_;
  /// By region and op, neither of which a node ever changes.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<NodeId>> nodes_;
  std::size_t indexed_ = 0;
  /// By region, op and attribute.
  std::map<std::tuple<std::size_t, std::size_t, std::size_t>, Table> tables_;
  /// By region and op, once there is a table.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<NodeId>> changed_;
};

}  // namespace regraft
