#pragma once

#include <array>
#include <deque>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/graph/dialect.h"
#include "engine/graph/edges/use_tallies.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "engine/graph/types/type_memo.h"
#include "regraft/graph.h"

namespace regraft {

/// What a graph keeps beside its arenas: things that few nodes have, and caches.
struct Graph::Tables {
  using AttributesId = decltype(detail::NodeRecord::attributes);
  static constexpr AttributesId kNoAttributes{0};

  struct StoredAttributes {
    Attributes entries;
    /// Whether several nodes may have them, so that they never change.
    bool is_shared = false;
  };
  /// Attributes that were decoded lately. Most of a model's nodes repeat a few of these.
  struct Decoded {
    Symbol op;
    AttributesId id;
    std::string_view text;
  };

  // These are out of line, so that the accessors that seldom call them stay short.
  [[gnu::noinline]] AttributesId decode(const Graph& graph, NodeId node);
  [[gnu::noinline]] const OpInfo* look_up(Symbol op);

  /// For when the table, or the versions that the model uses, have changed.
  void forget_ops() {
    op_infos.clear();
    decoded = {};
    type_memo.clear();
  }

  AttributesId add(Attributes entries) {
    if (entries.empty()) return kNoAttributes;
    if (free_attributes.empty()) {
      attributes.push_back({std::move(entries)});
      return AttributesId(attributes.size() - 1);
    }
    const AttributesId id = free_attributes.back();
    free_attributes.pop_back();
    attributes[id.index()] = {std::move(entries)};
    return id;
  }

  std::unique_ptr<Dialect> dialect;
  std::shared_ptr<const OpTable> ops;
  /// By the op's symbol.
  std::vector<std::optional<const OpInfo*>> op_infos;

  std::pmr::monotonic_buffer_resource texts;
  /// A deque, so that decoding one node's attributes does not move another's.
  std::deque<StoredAttributes> attributes{{.is_shared = true}};
  std::vector<AttributesId> free_attributes;
  /// By a hash of the op and the text.
  std::array<Decoded, 256> decoded;
  std::deque<Spelling> spellings;

  TypeMemo type_memo;

  std::unordered_map<std::string_view, RegionId> functions;
  std::unordered_map<NodeId, std::vector<Call>> calls;
  /// Every node that has called the region at some time.
  std::unordered_map<RegionId, std::vector<NodeId>> callers;
  std::unordered_map<RegionId, bool> region_has_effects;
  UseTallies use_tallies;
};

}  // namespace regraft
