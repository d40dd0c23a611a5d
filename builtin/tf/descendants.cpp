#include "builtin/tf/descendants.h"

#include <algorithm>

namespace regraft::builtin {
namespace {

using Runs = std::vector<Descendants::Run>;

void coalesce(Runs& runs) {
  std::ranges::sort(runs, {}, &Descendants::Run::begin);
  std::size_t count = 0;
  for (const Descendants::Run run : runs) {
    if (count != 0 && run.begin <= runs[count - 1].end) {
      runs[count - 1].end = std::max(runs[count - 1].end, run.end);
    } else {
      runs[count++] = run;
    }
  }
  runs.resize(count);
}

}  // namespace

Descendants::Descendants(const Dependencies& dependencies, std::size_t instance_count)
    : numbers_(instance_count), runs_(instance_count) {
  std::vector<Runs> below(dependencies.size());
  std::vector<std::uint32_t> times_read(dependencies.size());
  Runs runs;
  for (const Dependencies::Vertex vertex : dependencies.postorder()) {
    runs.clear();
    for (const Dependencies::Vertex next : dependencies.successors(vertex)) {
      runs.insert(runs.end(), below[next].begin(), below[next].end());
      if (++times_read[next] == dependencies.predecessors(next).size()) below[next] = Runs();
    }
    const std::optional<std::uint32_t> instance = dependencies.instance_at(vertex);
    if (instance) {
      const std::uint32_t number = numbers_[*instance] = instances_.size();
      instances_.push_back(*instance);
      runs.push_back({number, number + 1});
    }
    coalesce(runs);
    if (instance) runs_[*instance] = runs;
    if (!dependencies.predecessors(vertex).empty()) below[vertex] = runs;
  }
}

}  // namespace regraft::builtin
