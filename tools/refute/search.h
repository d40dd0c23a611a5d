#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "api/access.h"
#include "tools/refute/generator.h"

namespace regraft::refute {

/// An input of a trial, at the size that it is to be fed.
struct Feed {
  std::string name;
  Type type;
  /// Its elements, unless any will do.
  std::optional<Tensor> data;
};

/// A graph on which the rule fires, and what becomes of it, in the dialect's usual format.
struct Trial {
  std::string before;
  std::string after;
  std::vector<Feed> feeds;
  /// The values of the first graph that the rule takes to be finite, by name.
  std::set<std::string> assumed_finite;
  /// It has an op whose result for a NaN is each runtime's own affair.
  bool orders_values = false;

  /// The plan and the choices that made it; no plan if it is the graph of `test` or `file` itself.
  const Plan* plan = nullptr;
  Choices choices;
  Sketch sketch;
  const Test* test = nullptr;
  std::string file;
};

/// Why graphs have not become trials.
struct Obstacles {
  /// The nearest miss, or else why no graph could be built.
  std::string miss;
  /// The first error that the rule has ended in.
  std::string error;
};

/// The trials of one rule. They depend only on the seed and on the calls, never on the time.
class Search {
 public:
  Search(const Program& program, const Rule& rule, SamplingTable& table, std::uint64_t seed);

  /// Each of these two adds what the rule matches there to the examples that are varied.
  void learn_from(const Test& test);
  void learn_from(const Model& example);

  /// Builds at most `attempts` graphs, to give at most `count` new trials, by number.
  std::vector<std::size_t> next(std::size_t count, std::size_t attempts);
  /// Says that the runtime takes the trial, which makes it worth varying.
  void approve(std::size_t trial);
  /// Up to `count` trials that are simpler than this one, and were not given before.
  std::vector<std::size_t> simpler(std::size_t trial, std::size_t count);

  const Trial& trial(std::size_t number) const { return trials_.at(number); }
  const Obstacles& obstacles() const { return obstacles_; }
  const Rule& rule() const { return rule_; }
  const Vocabulary& words() const { return materials_.words; }

 private:
  /// Choices, and how near they came to a trial.
  struct Attempt {
    const Plan* plan = nullptr;
    Choices choices;
    std::size_t progress = 0;
    bool fires = false;
    /// The rule got to its last clause, and the application was skipped.
    bool is_held_back = false;
    /// Absent also if an earlier trial is the same.
    std::optional<std::size_t> trial;
  };

  std::optional<std::size_t> step();
  /// A trial on the graph of a miss, with some of its dims hidden.
  std::optional<std::size_t> unguarded(const Attempt& miss);
  Attempt attempt(const Plan& plan, const Choices& choices, Random* random);
  /// Applies the rule to `trial.before`, and keeps the trial if that changes it.
  void apply(Trial trial, Attempt& outcome);
  void note_miss(std::size_t progress, const std::function<std::string()>& describe);
  std::unique_ptr<Graph> read(const std::string& bytes) const;
  std::string written(const Graph& graph) const;
  void try_as_it_is(const Graph& graph, Trial trial);
  void add_example(const Graph& graph, const std::vector<NodeId>& roots, std::size_t depth);

  Materials materials_;
  const Rule& rule_;
  List ordering_ops_;
  Random random_;
  /// The rule's own, then the examples.
  std::deque<Plan> plans_;
  std::deque<Trial> trials_;
  std::vector<std::size_t> unreported_;
  std::vector<std::size_t> approved_;
  std::unordered_set<std::size_t> seen_;
  /// How many trials there have been of each kind.
  std::unordered_map<std::size_t, std::size_t> kinds_;

  /// The nearest miss of the present climb towards a match.
  std::optional<Attempt> climber_;
  std::size_t steps_without_gain_ = 0;

  /// The trial that is being shrunk, its simplifications, and the next of them.
  std::optional<std::size_t> shrinking_;
  std::vector<Choices> simplifications_;
  std::size_t next_simplification_ = 0;

  Obstacles obstacles_;
  std::size_t best_progress_ = 0;
};

}  // namespace regraft::refute
