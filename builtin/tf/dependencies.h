#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "builtin/tf/collectives.h"

namespace regraft::builtin {

/// What waits for what, as a graph without cycles. A node's vertex is its index. Each loop has one
/// more, which follows its `NextIteration`s and precedes its `Exit`s, in place of the back edges.
/// So has each instance, which follows all its members' inputs and precedes the members: a
/// dependency on one device thus counts for all.
class Dependencies {
 public:
  using Vertex = std::uint32_t;

  /// Throws `Error`, naming the nodes, if the collectives wait for each other.
  Dependencies(const Graph& graph, const Frames& frames, const Collectives& collectives);
  ~Dependencies();

  std::size_t size() const { return order_.size(); }
  Vertex vertex_of(std::size_t instance) const { return first_instance_ + instance; }
  std::optional<std::uint32_t> instance_at(Vertex vertex) const {
    return vertex >= first_instance_ ? std::optional(vertex - first_instance_) : std::nullopt;
  }

  std::span<const Vertex> predecessors(Vertex vertex) const;
  std::span<const Vertex> successors(Vertex vertex) const;
  /// Every vertex, after all that it depends on.
  const std::vector<Vertex>& order() const { return order_; }
  /// Every vertex, after all that depend on it, and right after as many of those as can be.
  std::vector<Vertex> postorder() const;

 private:
  struct Edges;

  Vertex first_instance_;
  std::unique_ptr<Edges> edges_;
  std::vector<Vertex> order_;
};

}  // namespace regraft::builtin
