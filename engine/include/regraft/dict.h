#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

#include "regraft/datum.h"

namespace regraft {

class Graph;

/// A hash that agrees with the rule language's `==`, under which 1 is 1.0 and a node is its
/// output 0. The graph may be null if the datum names no node.
std::size_t loose_hash(const Graph* graph, const Datum& datum);

/// Entries in the order of insertion, whose keys may be of any kind and compare as `==` does.
class Dict {
 public:
  using Entry = std::pair<Datum, Datum>;

  /// Replaces the value of an equal key, or appends an entry.
  void assign(const Graph* graph, Datum key, Datum value);
  /// Null if there is no such entry.
  const Datum* find(const Graph* graph, const Datum& key) const;
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::size_t position_of(const Graph* graph, const Datum& key, std::size_t hash) const;

  std::vector<Entry> entries_;
  std::unordered_multimap<std::size_t, std::size_t> positions_;
};

// These take a dict of either kind, `Kind::Dict` or `Kind::Map`, and throw `Error` for other data.

/// Null if there is no such entry.
const Datum* find_entry(const Graph* graph, const Datum& dict, const Datum& key);
std::vector<Dict::Entry> entries_of(const Datum& dict);

}  // namespace regraft
