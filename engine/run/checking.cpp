#include "engine/run/checking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <unordered_set>

#include "engine/analysis/invariants.h"
#include "engine/commit/committer.h"

namespace regraft::checking {
namespace {

constexpr std::size_t kAlwaysCheckedNodes = 2'000;

const char* shuffle_seed() { return std::getenv("REGRAFT_SHUFFLE"); }

// An exception could be taken for a rule's error, which some tests expect.
void check_or_abort(const Graph& graph, std::string_view moment) {
  try {
    check_invariants(graph);
  } catch (const std::logic_error& fault) {
    fmt::print(stderr, "the graph is broken after {}: {}\n", moment, fault.what());
    std::abort();
  }
}

}  // namespace

void before_commit(Committer& committer) {
  if (!committer.is_plain()) return;
  try {
    if (committer.rehearse()) return;
  } catch (const Skip&) {
    // If the short way refuses it too, that is thrown from here.
    committer.commit();
  }
  fmt::print(stderr, "an application that is taken for plain fails the full checks\n");
  std::abort();
}

void after_application(const Graph& graph, std::string_view rule) {
  // Skips leave the revision as it is, so the calls are counted.
  static thread_local std::size_t calls = 0;
  if (graph.node_limit() <= kAlwaysCheckedNodes || ++calls % graph.node_limit() == 0) {
    check_or_abort(graph, rule);
  }
}

void after_run(const Graph& graph) { check_or_abort(graph, "the run"); }

void after_settling(const Graph& graph, const RuleIndex& index, std::span<const NodeId> tried) {
  const std::unordered_set<NodeId> known(tried.begin(), tried.end());
  std::vector<std::uint32_t> rules;
  for (const RegionId region : graph.regions()) {
    for (const NodeId node : graph.nodes(region)) {
      index.find(graph, node, rules);
      if (rules.empty() || known.contains(node)) continue;
      fmt::print(stderr, "a fixpoint has ended without trying {}\n", graph.label(node));
      std::abort();
    }
  }
}

bool shuffles() { return shuffle_seed() != nullptr; }

void shuffle(std::vector<Census::Entry>& sweep, const Graph& graph) {
  const char* const seed = shuffle_seed();
  if (seed == nullptr) return;
  std::seed_seq seeds{std::strtoull(seed, nullptr, 10),
                      static_cast<unsigned long long>(graph.revision())};
  std::shuffle(sweep.begin(), sweep.end(), std::mt19937(seeds));
}

}  // namespace regraft::checking
