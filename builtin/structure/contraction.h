#pragma once

// First, since the disjoint sets use its `get` without including it.
#include <boost/property_map/property_map.hpp>

#include <array>
#include <boost/pending/disjoint_sets.hpp>
#include <cstddef>
#include <utility>
#include <vector>

#include "builtin/structure/ordering.h"

namespace regraft::builtin {

/// Contracts edges of an acyclic graph so that it stays acyclic.
///
/// An edge can be contracted unless another path joins its ends. The search for one goes from both
/// ends in turn, within a topological order, so it costs what the smaller side does; as BGL's
/// searches cannot take turns, each would cost its whole side. A long path is mostly seen early,
/// from a tree of longest paths.
class Contraction {
 public:
  using Edge = std::pair<std::size_t, std::size_t>;

  explicit Contraction(std::size_t count);

  /// `source` is below `target`, and targets come in ascending order.
  void add_edge(std::size_t source, std::size_t target);
  /// Tries the edges in order, until none that is left can be contracted.
  void contract(std::vector<Edge> edges);
  /// The one vertex that stands for all those joined with this one.
  std::size_t leader(std::size_t vertex) { return sets_.find_set(vertex); }

 private:
  /// One half of a search: forward from a source, or backward from a target.
  struct Side {
    /// By leader. An entry may be stale, and lead to a vertex that has since been joined.
    std::vector<std::vector<std::size_t>> neighbours;
    /// By leader, the last search that reached it.
    std::vector<std::size_t> seen;
    std::vector<std::size_t> found;
    std::size_t next_vertex = 0;
    std::size_t next_edge = 0;
  };
  enum class Step { Going, Exhausted, Met };

  void number_tree();
  bool is_tree_ancestor(std::size_t a, std::size_t b) const;
  bool try_contract(Edge edge);
  Step advance(bool forward, Edge edge);
  void join(bool forward, std::size_t source, std::size_t target);

  boost::disjoint_sets_with_storage<> sets_;
  Ordering order_;
  /// Backward, then forward.
  std::array<Side, 2> sides_;
  std::size_t search_ = 0;

  // The tree in which a vertex hangs from its deepest source.
  std::vector<std::size_t> parents_;
  std::vector<std::size_t> depths_;
  std::vector<std::size_t> preorder_;
  std::vector<std::size_t> sizes_;
};

}  // namespace regraft::builtin
