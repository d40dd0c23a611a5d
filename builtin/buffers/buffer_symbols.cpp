#include "builtin/buffers/buffer_symbols.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

namespace regraft::builtin {
namespace {

using CopyId = CallTree::CopyId;
using Slot = CallTree::Slot;

/// Finds the outputs that refs name.
class RefResolver {
 public:
  struct Source {
    CopyId copy;
    ValueId value;
  };

  RefResolver(const Graph& graph, const CallTree& tree) : graph_(graph), tree_(tree) {}

  Source resolve(CopyId copy, const NamedRef& ref) {
    const auto [source_copy, node] = find_node(copy, ref);
    const ValueId value = graph_.output(node, ref.source_index);
    if (!tree_.has_slots(value)) refuse(ref, fmt::format("has no output {}", ref.source_index));
    return {source_copy, value};
  }

 private:
  using Nodes = std::unordered_map<RegionId, std::vector<NodeId>>;

  /// Looks in the ref's own graph, then outwards, then anywhere.
  std::pair<CopyId, NodeId> find_node(CopyId copy, const NamedRef& ref) {
    if (by_name_.empty()) index_names();
    const auto named = by_name_.find(ref.source);
    if (named == by_name_.end()) refuse(ref, "is missing");
    const Nodes& nodes = named->second;
    while (copy && !nodes.contains(tree_[copy].region)) copy = tree_[copy].parent;
    if (!copy) {
      const std::span<const CopyId> copies = tree_.copies_of(nodes.begin()->first);
      if (nodes.size() > 1 || copies.size() > 1) refuse(ref, "is ambiguous");
      copy = copies.front();
    }
    const std::vector<NodeId>& found = nodes.at(tree_[copy].region);
    if (found.size() > 1) refuse(ref, "is ambiguous");
    return {copy, found.front()};
  }

  void index_names() {
    for (const RegionId region : graph_.regions()) {
      if (tree_.copies_of(region).empty()) continue;
      for (const NodeId node : graph_.nodes(region)) {
        by_name_[graph_.label(node)][region].push_back(node);
      }
    }
  }

  [[noreturn]] void refuse(const NamedRef& ref, std::string_view fault) const {
    throw Error(fmt::format("node '{}': the source of its ref, '{}', {}",
                            graph_.label(graph_.producer(ref.value)), ref.source, fault));
  }

  const Graph& graph_;
  const CallTree& tree_;
  std::unordered_map<std::string, Nodes> by_name_;
};

/// Calls `join` with each pair of slots that an alias, a boundary or a named ref puts together.
template <class Join>
void for_each_pair(const Graph& graph, const CallTree& tree, Join join) {
  RefResolver resolver(graph, tree);
  for (const CopyId copy : tree.copies()) {
    const auto join_leaves = [&](const Alias& alias) {
      if (!tree.has_slots(alias.first.value) || !tree.has_slots(alias.second.value)) return;
      const Slot first = tree.slot(copy, alias.first.value) + alias.first.first;
      const Slot second = tree.slot(copy, alias.second.value) + alias.second.first;
      for (Slot leaf = 0; leaf < alias.first.count; ++leaf) join(first + leaf, second + leaf);
    };
    if (tree[copy].site != nullptr) std::ranges::for_each(tree[copy].site->boundary, join_leaves);
    std::ranges::for_each(tree.aliases(copy).refs, join_leaves);
    for (const NamedRef& ref : tree.aliases(copy).named_refs) {
      const RefResolver::Source source = resolver.resolve(copy, ref);
      if (!tree.has_slots(ref.value)) continue;
      const Slot first = tree.slot(copy, ref.value);
      const Slot second = tree.slot(source.copy, source.value);
      const Slot count = std::min(tree.leaf_count(ref.value), tree.leaf_count(source.value));
      for (Slot leaf = 0; leaf < count; ++leaf) join(first + leaf, second + leaf);
    }
  }
}

}  // namespace

BufferSymbols::BufferSymbols(Session& session) : tree_(session.graph()) {
  const std::size_t size = tree_.slot_count();
  std::vector<std::uint8_t> ranks(size);
  std::vector<Slot> parents(size);
  boost::disjoint_sets<std::uint8_t*, Slot*> classes(ranks.data(), parents.data());
  for (Slot slot = 0; slot < size; ++slot) classes.make_set(slot);
  for_each_pair(session.graph(), tree_, [&](Slot a, Slot b) { classes.union_set(a, b); });

  constexpr BufferSymbol kUnnumbered = UINT32_MAX;
  symbols_.assign(size, kUnnumbered);
  for (Slot slot = 0; slot < size; ++slot) {
    BufferSymbol& shared = symbols_[classes.find_set(slot)];
    if (shared == kUnnumbered) shared = count_++;
    symbols_[slot] = shared;
  }
}

}  // namespace regraft::builtin
