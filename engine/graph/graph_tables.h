#pragma once

#include <deque>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "regraft/graph.h"

namespace regraft {

/// What a graph keeps beside its arenas: things that few nodes have, and caches.
struct Graph::Tables {
  using AttributesId = decltype(detail::NodeRecord::attributes);
  static constexpr AttributesId kNoAttributes{0};

  AttributesId add(Attributes entries) {
    if (entries.empty()) return kNoAttributes;
    if (free_attributes.empty()) {
      attributes.push_back(std::move(entries));
      return AttributesId(attributes.size() - 1);
    }
    const AttributesId id = free_attributes.back();
    free_attributes.pop_back();
    attributes[id.index()] = std::move(entries);
    return id;
  }

  std::unique_ptr<Dialect> dialect;
  std::shared_ptr<const OpTable> ops;
  /// By the op's symbol.
  std::vector<std::optional<const OpInfo*>> op_infos;

  std::pmr::monotonic_buffer_resource texts;
  /// A deque, so that decoding one node's attributes does not move another's.
  std::deque<Attributes> attributes = std::deque<Attributes>(1);
  std::vector<AttributesId> free_attributes;
  std::deque<Spelling> spellings;

  std::unordered_map<std::string_view, RegionId> functions;
  std::unordered_map<NodeId, std::vector<Call>> calls;
  /// Every node that has called the region at some time.
  std::unordered_map<RegionId, std::vector<NodeId>> callers;
  std::unordered_map<RegionId, bool> region_has_effects;
};

}  // namespace regraft
