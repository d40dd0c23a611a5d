#include "builtin/tf/collective_sequence.h"

#include <algorithm>
#include <set>

#include "builtin/tf/descendants.h"

namespace regraft::builtin {
namespace {

using Vertex = Dependencies::Vertex;

/// A lane's unplaced instances, in a segment tree that gives the highest in a run of numbers.
class LaneTree {
 public:
  LaneTree(const std::vector<Member>& lane, const Descendants& descendants)
      : numbers_(lane.size()), highest_(2 * lane.size()) {
    std::ranges::transform(lane, numbers_.begin(), [&](const Member& member) {
      return descendants.number(member.instance);
    });
    std::ranges::sort(numbers_);
    for (const std::uint32_t number : numbers_) set(number, descendants.instance(number));
  }

  /// The lowest instance blocks none, so its index also serves for "none".
  void remove(std::uint32_t number) { set(number, 0); }
  std::uint32_t highest() const { return highest_[1]; }

  std::uint32_t highest(Descendants::Run run) const {
    std::uint32_t best = 0;
    for (std::size_t low = leaf(run.begin), high = leaf(run.end); low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) best = std::max(best, highest_[low++]);
      if (high % 2 == 1) best = std::max(best, highest_[--high]);
    }
    return best;
  }

 private:
  std::size_t leaf(std::uint32_t number) const {
    return numbers_.size() + (std::ranges::lower_bound(numbers_, number) - numbers_.begin());
  }

  void set(std::uint32_t number, std::uint32_t instance) {
    std::size_t index = leaf(number);
    for (highest_[index] = instance; index > 1; index /= 2) {
      highest_[index / 2] = std::max(highest_[index], highest_[index ^ 1U]);
    }
  }

  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> highest_;
};

/// Tells which ready instances are free.
class Blockers {
 public:
  Blockers(const Collectives& collectives, const Dependencies& dependencies)
      : collectives_(collectives), descendants_(dependencies, collectives.instances.size()) {
    lanes_.reserve(collectives.lanes.size());
    for (const std::vector<Member>& lane : collectives.lanes)
      lanes_.emplace_back(lane, descendants_);
  }

  /// The highest unplaced instance that keeps this one from being free.
  std::optional<std::uint32_t> of(std::uint32_t instance) const {
    std::uint32_t highest = instance;
    for (const Member& member : collectives_.instances[instance].members) {
      const LaneTree& lane = lanes_[member.lane];
      if (lane.highest() <= highest) continue;
      std::uint32_t gap = 0;
      for (const Descendants::Run run : descendants_.of(instance)) {
        highest = std::max(highest, lane.highest({gap, run.begin}));
        gap = run.end;
      }
      highest = std::max(highest, lane.highest({gap, UINT32_MAX}));
    }
    return highest != instance ? std::optional(highest) : std::nullopt;
  }

  void place(std::uint32_t instance) {
    for (const Member& member : collectives_.instances[instance].members) {
      lanes_[member.lane].remove(descendants_.number(instance));
    }
  }

 private:
  const Collectives& collectives_;
  Descendants descendants_;
  std::vector<LaneTree> lanes_;
};

class Sequencer {
 public:
  Sequencer(const Collectives& collectives, const Dependencies& dependencies)
      : dependencies_(dependencies),
        waiting_(dependencies.size()),
        blocked_by_(collectives.instances.size()) {
    // In a lane that holds every instance, none but the highest ready one can be free.
    const auto holds_all = [&](const auto& lane) { return lane.size() == blocked_by_.size(); };
    if (std::ranges::none_of(collectives.lanes, holds_all))
      blockers_.emplace(collectives, dependencies);
    for (Vertex vertex = 0; vertex < waiting_.size(); ++vertex) {
      waiting_[vertex] = dependencies.predecessors(vertex).size();
      if (waiting_[vertex] == 0) release(vertex);
    }
  }

  std::vector<std::uint32_t> run() {
    std::vector<std::uint32_t> positions(blocked_by_.size());
    for (std::uint32_t position = 0; position < positions.size(); ++position) {
      propagate();
      const std::uint32_t chosen = choose();
      positions[chosen] = position;
      place(chosen);
    }
    return positions;
  }

 private:
  void release(Vertex vertex) {
    if (const std::optional<std::uint32_t> instance = dependencies_.instance_at(vertex)) {
      ready_.insert(*instance);
      if (blockers_) maybe_free_.insert(*instance);
    } else {
      done_.push_back(vertex);
    }
  }

  void propagate() {
    while (!done_.empty()) {
      const Vertex vertex = done_.back();
      done_.pop_back();
      for (const Vertex next : dependencies_.successors(vertex)) {
        if (--waiting_[next] == 0) release(next);
      }
    }
  }

  std::uint32_t choose() {
    while (blockers_ && !maybe_free_.empty()) {
      const std::uint32_t candidate = maybe_free_.extract(maybe_free_.begin()).value();
      const std::optional<std::uint32_t> blocker = blockers_->of(candidate);
      if (!blocker) return candidate;
      blocked_by_[*blocker].push_back(candidate);
    }
    return *ready_.begin();
  }

  void place(std::uint32_t instance) {
    ready_.erase(instance);
    done_.push_back(dependencies_.vertex_of(instance));
    if (blockers_) blockers_->place(instance);
    for (const std::uint32_t blocked : blocked_by_[instance]) {
      if (ready_.contains(blocked)) maybe_free_.insert(blocked);
    }
  }

  const Dependencies& dependencies_;
  std::optional<Blockers> blockers_;
  std::vector<std::uint32_t> waiting_;
  std::vector<Vertex> done_;
  std::set<std::uint32_t, std::greater<>> ready_;
  /// The ready instances, but for those that wait in `blocked_by_`.
  std::set<std::uint32_t, std::greater<>> maybe_free_;
  std::vector<std::vector<std::uint32_t>> blocked_by_;
};

}  // namespace

std::vector<std::uint32_t> sequence_instances(const Collectives& collectives,
                                              const Dependencies& dependencies) {
  return Sequencer(collectives, dependencies).run();
}

}  // namespace regraft::builtin
