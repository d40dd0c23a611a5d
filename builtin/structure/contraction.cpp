#include "builtin/structure/contraction.h"

#include <algorithm>
#include <set>

namespace regraft::builtin {

Contraction::Contraction(std::size_t count)
    : sets_(count),
      order_(count),
      parents_(count),
      depths_(count),
      preorder_(count),
      sizes_(count, 1) {
  for (Side& side : sides_) {
    side.neighbours.resize(count);
    side.seen.resize(count);
  }
}

void Contraction::add_edge(std::size_t source, std::size_t target) {
  sides_[0].neighbours[target].push_back(source);
  sides_[1].neighbours[source].push_back(target);
  if (depths_[source] < depths_[target]) return;
  depths_[target] = depths_[source] + 1;
  parents_[target] = source;
}

void Contraction::number_tree() {
  const std::size_t count = sizes_.size();
  for (std::size_t i = count; i-- > 0;) {
    if (depths_[i] > 0) sizes_[parents_[i]] += sizes_[i];
  }
  std::vector<std::size_t> next_child(count);
  std::size_t next_root = 0;
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t& next = depths_[i] > 0 ? next_child[parents_[i]] : next_root;
    preorder_[i] = std::exchange(next, next + sizes_[i]);
    next_child[i] = preorder_[i] + 1;
  }
}

bool Contraction::is_tree_ancestor(std::size_t a, std::size_t b) const {
  return preorder_[a] <= preorder_[b] && preorder_[b] < preorder_[a] + sizes_[a];
}

// A path that barred an edge may since have been drawn into one of its ends.
void Contraction::contract(std::vector<Edge> edges) {
  number_tree();
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    std::set<Edge> barred;
    std::vector<Edge> left;
    for (const Edge& edge : edges) {
      const Edge ends{leader(edge.first), leader(edge.second)};
      if (ends.first == ends.second || barred.contains(ends)) continue;
      if (try_contract(edge)) {
        has_changed = true;
      } else {
        barred.insert(ends);
        left.push_back(edge);
      }
    }
    edges = std::move(left);
  }
}

bool Contraction::try_contract(Edge edge) {
  const std::array ends = {leader(edge.second), leader(edge.first)};
  ++search_;
  for (std::size_t i = 0; i < sides_.size(); ++i) {
    sides_[i].found = {ends[i]};
    sides_[i].next_vertex = 0;
    sides_[i].next_edge = 0;
  }
  for (bool forward = false;; forward = !forward) {
    const Step step = advance(forward, edge);
    if (step == Step::Met) return false;
    if (step == Step::Going) continue;
    join(forward, ends[1], ends[0]);
    return true;
  }
}

Contraction::Step Contraction::advance(bool forward, Edge edge) {
  Side& side = sides_[forward ? 1 : 0];
  const Side& other = sides_[forward ? 0 : 1];
  const std::size_t vertex = side.found[side.next_vertex];
  std::vector<std::size_t>& neighbours = side.neighbours[vertex];
  // Edges within a group are dropped as they are met, so each is paid for once.
  while (side.next_edge < neighbours.size() && leader(neighbours[side.next_edge]) == vertex) {
    neighbours[side.next_edge] = neighbours.back();
    neighbours.pop_back();
  }
  if (side.next_edge == neighbours.size()) {
    side.next_edge = 0;
    return ++side.next_vertex == side.found.size() ? Step::Exhausted : Step::Going;
  }
  const std::size_t member = neighbours[side.next_edge++];
  const std::size_t next = leader(member);
  const std::size_t goal = other.found.front();
  if (next == goal) return side.next_vertex == 0 ? Step::Going : Step::Met;
  if (side.seen[next] == search_ || order_.precedes(next, goal) != forward) return Step::Going;
  if (other.seen[next] == search_ ||
      (forward ? is_tree_ancestor(member, edge.second) : is_tree_ancestor(edge.first, member))) {
    return Step::Met;
  }
  side.seen[next] = search_;
  side.found.push_back(next);
  return Step::Going;
}

// All that the exhausted side found moves past the other end, whose place the group takes.
void Contraction::join(bool forward, std::size_t source, std::size_t target) {
  std::vector<std::size_t>& found = sides_[forward ? 1 : 0].found;
  const std::size_t fixed = forward ? target : source;
  std::ranges::sort(found, [&](std::size_t a, std::size_t b) {
    return forward ? order_.precedes(b, a) : order_.precedes(a, b);
  });
  for (const std::size_t vertex : found) {
    forward ? order_.move_after(vertex, fixed) : order_.move_before(vertex, fixed);
  }

  sets_.link(source, target);
  const std::size_t kept = leader(source);
  for (Side& side : sides_) {
    std::vector<std::size_t>& all = side.neighbours[kept];
    std::vector<std::size_t> more = std::move(side.neighbours[kept == source ? target : source]);
    if (more.size() > all.size()) all.swap(more);
    all.insert(all.end(), more.begin(), more.end());
  }
}

}  // namespace regraft::builtin
