#include "tools/refute/choices.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "regraft/error.h"

namespace regraft::refute {

void Chooser::turn_to(const Topic& topic) {
  current_ = std::ranges::find(made_, topic, &Decision::topic) - made_.begin();
  if (current_ == made_.size()) made_.push_back({topic});
  const auto found = std::ranges::find(given_, topic, &Decision::topic);
  repeated_ = found == given_.end() ? nullptr : &*found;
}

std::size_t Chooser::below(std::size_t bound) {
  if (bound == 0) throw Skip("there is nothing to choose from");
  std::vector<std::uint32_t>& draws = made_[current_].draws;
  std::uint64_t draw = 0;
  if (repeated_ != nullptr && draws.size() < repeated_->draws.size()) {
    draw = repeated_->draws[draws.size()];
  } else if (random_ != nullptr) {
    draw = (*random_)();
  }
  return draws.emplace_back(static_cast<std::uint32_t>(draw % bound));
}

Choices Chooser::made() const {
  Choices choices;
  std::ranges::copy_if(made_, std::back_inserter(choices),
                       [](const Decision& decision) { return !decision.draws.empty(); });
  return choices;
}

Choices varied(Choices choices, Random& random) {
  constexpr std::size_t kMostChanges = 4;
  for (std::size_t left = 1 + random() % kMostChanges; left > 0 && !choices.empty(); --left) {
    std::vector<std::uint32_t>& draws = choices[random() % choices.size()].draws;
    if (draws.empty() || random() % 2 == 0) {
      draws.clear();
    } else {
      const std::size_t position = random() % draws.size();
      draws[position] = static_cast<std::uint32_t>(random());
    }
  }
  return choices;
}

std::vector<Choices> simplified(const Choices& choices) {
  // The later draws of a topic are a tensor's elements, which are not worth a step each.
  constexpr std::size_t kDrawsLowered = 12;
  std::vector<Choices> steps;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (std::ranges::max(choices[i].draws) > 0) steps.emplace_back(choices)[i].draws.clear();
  }
  for (std::size_t i = 0; i < choices.size(); ++i) {
    for (std::size_t at = 0; at < std::min(choices[i].draws.size(), kDrawsLowered); ++at) {
      const std::uint32_t draw = choices[i].draws[at];
      if (draw > 0) steps.emplace_back(choices)[i].draws[at] = 0;
      if (draw > 1) steps.emplace_back(choices)[i].draws[at] = draw / 2;
      if (draw > 2) steps.emplace_back(choices)[i].draws[at] = draw - 1;
    }
  }
  return steps;
}

std::size_t weight(const Choices& choices) {
  std::size_t total = 0;
  for (const Decision& decision : choices) {
    total = std::accumulate(decision.draws.begin(), decision.draws.end(), total);
  }
  return total;
}

}  // namespace regraft::refute
