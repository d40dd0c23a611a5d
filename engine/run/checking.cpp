#include "engine/run/checking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <random>
#include <stdexcept>

#include "engine/analysis/invariants.h"
#include "engine/commit/committer.h"

namespace regraft::checking {
namespace {

constexpr std::size_t kAlwaysCheckedNodes = 2'000;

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

void shuffle(std::vector<Census::Entry>& sweep, const Graph& graph) {
  const char* const seed = std::getenv("REGRAFT_SHUFFLE");
  if (seed == nullptr) return;
  std::seed_seq seeds{std::strtoull(seed, nullptr, 10),
                      static_cast<unsigned long long>(graph.revision())};
  std::shuffle(sweep.begin(), sweep.end(), std::mt19937(seeds));
}

}  // namespace regraft::checking
