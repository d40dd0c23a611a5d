#include "formats/hlo/names.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <unordered_set>
#include <vector>

#include "engine/graph/graph_internals.h"
#include "formats/hlo/syntax/opcodes.h"
#include "formats/hlo/syntax/scanner.h"

namespace regraft::hlo {
namespace {

/// Zero if there is none, or if counting could never reach it.
std::uint64_t trailing_number(std::string_view name) {
  constexpr std::uint64_t kOutOfReach = std::uint64_t{1} << 62U;
  const std::string_view digits = name.substr(name.rfind('.') + 1);
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number < kOutOfReach ? number : 0;
}

bool is_reserved(std::string_view name) {
  return is_keyword(name) || name == "tuple" || name == "buffer";
}

std::string make_valid(std::string_view wish) {
  std::string name = starts_name(wish.front()) ? "" : "_";
  for (const char c : wish) name += continues_name(c) ? c : '_';
  return name;
}

/// A name that was read lies within its node's source; one that a rule gave does not.
bool has_name_from_file(const Graph& graph, NodeId node) {
  const GraphInternals internals(graph);
  const std::string_view source = internals.source(node);
  const char* const name = graph.name(node).data();
  return !internals.is_new(node) && std::less_equal()(source.data(), name) &&
         std::less()(name, source.data() + source.size());
}

/// XLA numbers the later instructions of one name, so dropping one of those would rename the rest.
/// Its name therefore passes to the last instruction that was built in its place.
std::unordered_map<NodeId, std::string> inherit_shared_names(
    const Graph& graph, std::span<const NodeId> unnamed, std::span<const std::string_view> kept) {
  std::unordered_map<NodeId, NodeId> heirs;
  std::unordered_map<std::string_view, bool> is_shared;
  for (const NodeId node : unnamed) {
    const NodeId old = GraphInternals(graph).origin(node);
    if (!old || graph.is_live(old) || graph.region(old) != graph.region(node) ||
        !graph.name(node).empty() || !has_name_from_file(graph, old)) {
      continue;
    }
    heirs[old] = node;
    is_shared.try_emplace(graph.name(old));
  }
  if (heirs.empty()) return {};
  for (const std::string_view name : kept) {
    if (const auto found = is_shared.find(name); found != is_shared.end()) found->second = true;
  }
  std::unordered_map<NodeId, std::string> names;
  for (const auto& [old, heir] : heirs) {
    if (is_shared[graph.name(old)]) names.emplace(heir, graph.name(old));
  }
  return names;
}

}  // namespace

bool is_keyword(std::string_view name) {
  constexpr std::array kWords = std::to_array<std::string_view>({"ENTRY",
                                                                 "ROOT",
                                                                 "HloModule",
                                                                 "FileNames",
                                                                 "FunctionNames",
                                                                 "FileLocations",
                                                                 "StackFrames",
                                                                 "true",
                                                                 "false",
                                                                 "inf",
                                                                 "nan",
                                                                 "maximal",
                                                                 "replicated",
                                                                 "manual",
                                                                 "unreduced",
                                                                 "unknown",
                                                                 "last_tile_dim_replicate",
                                                                 "shard_as",
                                                                 "shard_like",
                                                                 "pred",
                                                                 "opaque"});
  if (name.find('.') != std::string_view::npos) return false;
  if (std::ranges::count(kWords, name) > 0) return true;
  std::string as_rules_spell_it(name);
  if (name.front() == 's') as_rules_spell_it.front() = 'i';
  return find_dtype(as_rules_spell_it).has_value();
}

// XLA renames an instruction whose name another computation has used, with the lowest free number.
// Starting above the number of nodes keeps ours out of its way.
Names::Names(const Graph& graph) : graph_(graph), next_number_(graph.node_limit()) {
  std::vector<NodeId> unnamed;
  std::vector<std::string_view> kept;
  for (const RegionId region : graph.regions()) {
    kept.push_back(graph.name(region));
    for (const NodeId node : graph.nodes(region)) {
      next_number_ = std::max(next_number_, trailing_number(graph.name(node)) + 1);
      if (has_name_from_file(graph, node)) {
        kept.push_back(graph.name(node));
      } else {
        unnamed.push_back(node);
      }
    }
    next_number_ = std::max(next_number_, trailing_number(graph.name(region)) + 1);
  }

  std::unordered_set<std::string_view> taken;
  fresh_ = inherit_shared_names(graph, unnamed, kept);
  fresh_.reserve(unnamed.size());
  for (const NodeId node : unnamed) {
    std::string& name = fresh_[node];
    if (!name.empty()) continue;
    if (graph.name(node).empty()) {
      name = make(opcode_of(graph.op(node)));
      continue;
    }
    if (taken.empty()) taken.insert(kept.begin(), kept.end());
    name = make_valid(graph.name(node));
    if (name != graph.name(node) || is_reserved(name) || !taken.insert(name).second)
      name = make(name);
  }
}

std::string_view Names::operator[](NodeId node) const {
  const auto found = fresh_.find(node);
  return found == fresh_.end() ? graph_.name(node) : found->second;
}

std::string Names::make(std::string_view stem) {
  return fmt::format(FMT_COMPILE("{}.{}"), stem, next_number_++);
}

}  // namespace regraft::hlo
