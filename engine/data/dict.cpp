#include "regraft/dict.h"

#include <algorithm>
#include <functional>

#include "regraft/graph.h"
#include "regraft/hash.h"
#include "regraft/limits.h"
#include "regraft/operators.h"

namespace regraft {
namespace {

std::size_t hash_loosely(const Graph* graph, const Datum& datum, DatumWalk& walk) {
  using Kind = Datum::Kind;
  if (datum.is_number()) return std::hash<double>()(datum.as_float());
  if (datum.is(Kind::Node) && graph->output(datum.as_node())) {
    return Datum(graph->output(datum.as_node())).hash();
  }
  if (datum.is(Kind::Dict)) return datum.as_dict().size();
  if (!datum.is(Kind::List)) return datum.hash();
  const DatumWalk::Level level(walk, datum.as_list().size());
  std::size_t hash = 0;
  for (const Datum& part : datum.as_list()) hash = mix(hash, hash_loosely(graph, part, walk));
  return hash;
}

}  // namespace

std::size_t loose_hash(const Graph* graph, const Datum& datum) {
  DatumWalk walk;
  return hash_loosely(graph, datum, walk);
}

std::size_t Dict::position_of(const Graph* graph, const Datum& key, std::size_t hash) const {
  const auto [first, last] = positions_.equal_range(hash);
  const auto found = std::find_if(first, last, [&](const auto& candidate) {
    return equal(graph, entries_[candidate.second].first, key) == Truth::True;
  });
  return found == last ? entries_.size() : found->second;
}

void Dict::assign(const Graph* graph, Datum key, Datum value) {
  const std::size_t hash = loose_hash(graph, key);
  const std::size_t position = position_of(graph, key, hash);
  if (position < entries_.size()) {
    entries_[position].second = std::move(value);
    return;
  }
  // A key that does not equal itself is never found, and would only slow the search.
  if (equal(graph, key, key) == Truth::True) positions_.emplace(hash, position);
  entries_.emplace_back(std::move(key), std::move(value));
}

const Datum* Dict::find(const Graph* graph, const Datum& key) const {
  const std::size_t position = position_of(graph, key, loose_hash(graph, key));
  return position < entries_.size() ? &entries_[position].second : nullptr;
}

const Datum* find_entry(const Graph* graph, const Datum& dict, const Datum& key) {
  if (dict.is(Datum::Kind::Map)) return dict.as_map().find(graph, key);
  const Attributes& entries = dict.as_dict();
  return key.is(Datum::Kind::String) ? find(entries, Symbol(key.as_string())) : nullptr;
}

std::vector<Dict::Entry> entries_of(const Datum& dict) {
  if (dict.is(Datum::Kind::Map)) return dict.as_map().entries();
  std::vector<Dict::Entry> entries;
  entries.reserve(dict.as_dict().size());
  for (const auto& [name, value] : dict.as_dict()) entries.emplace_back(name.str(), value);
  return entries;
}

}  // namespace regraft
