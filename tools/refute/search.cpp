#include "tools/refute/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <utility>

#include "api/known_formats.h"
#include "engine/run/runner.h"
#include "regraft/detail/assumption_log.h"
#include "tools/show/listing.h"
#include "tools/text.h"

namespace regraft::refute {
namespace {

/// Any graph that is complete has come further than one that is not.
constexpr std::size_t kBuilt = 1000;
/// However often a kind of graph has been tried, one in so many more is.
constexpr std::size_t kRarestRepeat = 4;

std::size_t fingerprint(const Trial& trial) {
  std::string text = trial.before;
  for (const Feed& feed : trial.feeds) {
    text += to_string(feed.type);
    if (feed.data) text += feed.data->bytes();
  }
  return std::hash<std::string>()(text);
}

/// The same for sketches that differ only in their sizes and their floats.
std::size_t kind_of(const Sketch& sketch) {
  std::string text;
  for (const Sketch::Node& node : sketch.nodes) {
    tools::append(text, "{}{}", node.op.str(), repr(nullptr, node.attributes));
    for (const Type type : node.actual) {
      tools::append(text, "{}{}", is_float(type.dtype()), type.dims().size());
    }
    if (node.data && !is_float(node.data->dtype())) text += node.data->bytes();
  }
  return std::hash<std::string>()(text);
}

/// Of a graph that no sketch describes. None if one is not a tensor.
std::optional<std::vector<Feed>> feeds_of(const Graph& graph) {
  constexpr std::int64_t kAnySize = 2;
  std::vector<Feed> feeds;
  const auto parameters = graph.parameters(graph.main_region());
  std::vector<NodeId> inputs(parameters.begin(), parameters.end());
  // A GraphDef lists none.
  for (const NodeId node : graph.nodes(graph.main_region())) {
    if (!graph.is_parameter(node) && !graph.fact(node, Symbol("fed")).is_none())
      inputs.push_back(node);
  }
  for (const NodeId input : inputs) {
    const ValueId value = graph.output(input);
    const Type type = graph.type(value);
    if (!type.is_tensor()) return std::nullopt;
    Tensor::Shape shape;
    for (const Dim dim : type.dims()) shape.push_back(dim.is_static() ? dim.size() : kAnySize);
    feeds.push_back({graph.label(value), Type::tensor(type.dtype(), shape)});
    small_shape(feeds.back().type);
  }
  return feeds;
}

void add_nodes(const Graph& graph, const Datum& bound, std::vector<NodeId>& nodes) {
  if (bound.is(Datum::Kind::Node)) nodes.push_back(bound.as_node());
  if (!bound.is(Datum::Kind::List)) return;
  for (const Datum& element : bound.as_list()) add_nodes(graph, element, nodes);
}

}  // namespace

Search::Search(const Program& program, const Rule& rule, SamplingTable& table, std::uint64_t seed)
    : materials_{program, api::usual_format(table.dialect()), table, vocabulary_of(rule)},
      rule_(rule),
      ordering_ops_(table.setting("ordering_ops").as_list()),
      random_(seed),
      plans_{plan_of(rule)} {}

std::unique_ptr<Graph> Search::read(const std::string& bytes) const {
  return materials_.format.read(Input::from_memory("the trial", bytes), {materials_.program.ops});
}

std::string Search::written(const Graph& graph) const {
  Output output = Output::to_memory();
  materials_.format.write(graph, output);
  return output.take_bytes();
}

void Search::add_example(const Graph& graph, const std::vector<NodeId>& roots, std::size_t depth) {
  std::optional<Plan> plan = excerpt(graph, roots, depth);
  if (!plan) return;
  if (!materials_.table.setting("opsets").is_none()) plan->opset = graph.opset();
  plans_.push_back(std::move(*plan));
}

void Search::learn_from(const Test& test) try {
  constexpr std::size_t kWhole = 64;
  const Program& program = materials_.program;
  const std::string_view dialect = materials_.format.dialect;
  std::unique_ptr<Graph> graph;
  if (test.given.kind == TestGraph::Kind::File) {
    return learn_from(Model::read(test.given.text));
  }
  if (test.given.kind == TestGraph::Kind::Text) {
    graph = api::text_format(dialect).read(Input::from_memory(test.name, test.given.text),
                                           {program.ops});
  } else {
    graph = materials_.format.create({program.ops}, test.opset);
    build_test_graph(program, test, test.given.expression, *graph);
  }

  // A test in which the rule only just fails to fire is as good a start as one in which it fires.
  bool is_near = false;
  const std::size_t depth = depth_of(plans_.front());
  probe(program, rule_, *graph, NodeId(), /*explain=*/true, [&](const Probe& found) {
    is_near |= found.matches || found.miss.span.begin >= rule_.clauses.front().span.end ||
               (depth == 1 && found.miss.progress > 0);
  });
  if (!is_near) return;
  std::vector<NodeId> roots;
  for (const UseId use : graph->operands(graph->result(graph->main_region()))) {
    if (graph->value(use)) roots.push_back(graph->producer(graph->value(use)));
  }
  add_example(*graph, roots, kWhole);

  // No sketch can hold subgraphs or functions, so the graph is also tried as it is.
  try_as_it_is(*graph, {.test = &test});
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): `test` reports bad tests.
}

void Search::try_as_it_is(const Graph& graph, Trial trial) try {
  trial.before = written(graph);
  std::optional<std::vector<Feed>> feeds = feeds_of(*read(trial.before));
  if (!feeds) return;
  trial.feeds = std::move(*feeds);
  Attempt outcome;
  apply(std::move(trial), outcome);
  if (outcome.trial) unreported_.push_back(*outcome.trial);
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): too large, so only varied.
}

void Search::learn_from(const Model& example) {
  constexpr std::size_t kMostExamples = 64;
  constexpr std::size_t kLargestTriedWhole = std::size_t{1} << 20U;
  Graph& model = api::Access::graph(example);
  const std::size_t depth = depth_of(plans_.front());
  std::vector<std::vector<NodeId>> matches;
  probe(materials_.program, rule_, model, NodeId(), /*explain=*/false, [&](const Probe& found) {
    std::vector<NodeId>& roots = matches.emplace_back(1, found.root);
    for (const Attribute& binding : found.bindings) add_nodes(model, binding.value, roots);
  });
  for (std::size_t i = 0; i < matches.size(); i += 1 + matches.size() / kMostExamples) {
    add_example(model, matches[i], depth);
    // Conditions may look above the pattern, at how a shape is computed for one.
    add_example(model, matches[i], depth + 4);
  }
  // Its own sizes fit together, which those of a variation may not.
  const Input& file = *api::Access::document(example).input;
  if (!matches.empty() && file.bytes().size() <= kLargestTriedWhole) {
    try_as_it_is(model, {.file = std::filesystem::absolute(file.name())});
  }
}

std::vector<std::size_t> Search::next(std::size_t count, std::size_t attempts) {
  std::vector<std::size_t> numbers = std::exchange(unreported_, {});
  for (; attempts > 0 && numbers.size() < count; --attempts) {
    if (const std::optional<std::size_t> number = step()) numbers.push_back(*number);
  }
  return numbers;
}

void Search::approve(std::size_t trial) {
  if (trials_.at(trial).plan != nullptr) approved_.push_back(trial);
}

// Varying what has fired reaches the corners of a rule that seldom fires, and starting afresh keeps
// the trials from all being alike. A start that misses climbs by how far the matcher gets.
std::optional<std::size_t> Search::step() {
  constexpr std::size_t kPatience = 24;
  if (!approved_.empty() && random_() % 3 == 0) {
    const Trial& parent = trials_[approved_[random_() % approved_.size()]];
    return attempt(*parent.plan, varied(parent.choices, random_), &random_).trial;
  }
  Attempt outcome;
  if (climber_) {
    outcome = attempt(*climber_->plan, varied(climber_->choices, random_), &random_);
  } else {
    const bool from_example = plans_.size() > 1 && random_() % 3 == 0;
    outcome = attempt(plans_[from_example ? 1 + random_() % (plans_.size() - 1) : 0], {}, &random_);
  }
  if (const std::optional<std::size_t> vague = unguarded(outcome)) {
    climber_.reset();
    return vague;
  }
  const std::optional<std::size_t> number = outcome.trial;
  const bool has_gained = !climber_ || outcome.progress > climber_->progress;
  steps_without_gain_ = has_gained ? 0 : steps_without_gain_ + 1;
  if (outcome.fires || steps_without_gain_ > kPatience) {
    climber_.reset();
  } else if (climber_ ? outcome.progress >= climber_->progress : outcome.progress >= kBuilt) {
    climber_ = std::move(outcome);
  }
  return number;
}

// The engine stops a rule that provably changes a shape, but cannot where the shape is dynamic.
std::optional<std::size_t> Search::unguarded(const Attempt& miss) {
  constexpr std::size_t kTries = 4;
  if (miss.fires || !miss.is_held_back) return std::nullopt;
  const std::optional<Choices> choices = Generator::vaguer(miss.choices);
  for (std::size_t i = 0; choices && i < kTries; ++i) {
    if (const auto number = attempt(*miss.plan, *choices, &random_).trial) return number;
  }
  return std::nullopt;
}

std::vector<std::size_t> Search::simpler(std::size_t trial, std::size_t count) {
  const Plan* const plan = trials_.at(trial).plan;
  if (plan == nullptr) return {};
  if (shrinking_ != trial) {
    // The trials so far were run on fewer feeds than shrinking uses.
    if (!shrinking_) seen_ = {fingerprint(trials_[trial])};
    shrinking_ = trial;
    simplifications_ = simplified(trials_[trial].choices);
    // The steps before the one that has just worked have mostly failed already, so they go last.
    const auto tried = std::min(next_simplification_ - std::min(next_simplification_, count),
                                simplifications_.size());
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile the subrange that it gives.
    std::rotate(simplifications_.begin(),
                simplifications_.begin() + static_cast<std::ptrdiff_t>(tried),
                simplifications_.end());
    next_simplification_ = 0;
  }
  std::vector<std::size_t> numbers;
  while (next_simplification_ < simplifications_.size() && numbers.size() < count) {
    const Attempt outcome = attempt(*plan, simplifications_[next_simplification_++], nullptr);
    if (outcome.trial && weight(outcome.choices) < weight(trials_[trial].choices)) {
      numbers.push_back(*outcome.trial);
    }
  }
  return numbers;
}

Search::Attempt Search::attempt(const Plan& plan, const Choices& choices, Random* random) {
  Chooser chooser(choices, random);
  Attempt outcome{.plan = &plan};
  Trial trial{.plan = &plan};
  std::optional<Generator> generator;
  std::size_t kind = 0;
  try {
    trial.sketch = generator.emplace(materials_, plan, chooser).generate();
    // Running costs far more than building, and few choices lead to the same plain graphs often.
    kind = kind_of(trial.sketch);
    if (const auto met = kinds_.find(kind); random != nullptr && met != kinds_.end()) {
      outcome.fires = (*random)() % std::min(met->second, kRarestRepeat) > 0;
      if (outcome.fires) return outcome;
    }
    Assembly assembly(materials_.format, materials_.program, trial.sketch.opset);
    trial.before = written(assembly.complete(trial.sketch));
  } catch (const std::exception& refusal) {
    outcome.choices = chooser.made();
    outcome.progress = generator ? generator->node_count() : 0;
    note_miss(outcome.progress,
              [&] { return fmt::format("no graph could be built: {}\n", refusal.what()); });
    return outcome;
  }
  trial.choices = outcome.choices = chooser.made();
  for (const Sketch::Node& node : trial.sketch.nodes) {
    if (node.kind == Sketch::Node::Kind::Input) {
      trial.feeds.push_back({node.name, node.actual.front(), node.data});
    }
    trial.orders_values |= std::ranges::count(ordering_ops_, Datum(node.op.str())) > 0;
  }
  apply(std::move(trial), outcome);
  if (outcome.trial) ++kinds_[kind];
  return outcome;
}

// The graph is read back, so that the rule sees just what it would see in the file.
void Search::apply(Trial trial, Attempt& outcome) try {
  const std::unique_ptr<Graph> graph = read(trial.before);
  outcome.progress = kBuilt;
  probe(materials_.program, rule_, *graph, NodeId(), /*explain=*/true, [&](const Probe& found) {
    outcome.fires |= found.matches;
    if (found.matches || found.miss.span.file == nullptr) return;
    outcome.progress = std::max(outcome.progress, kBuilt + found.miss.progress);
    outcome.is_held_back |= found.miss.span.begin >= rule_.clauses.back().span.begin;
    note_miss(kBuilt + found.miss.progress, [&] {
      const tools::Listing listing(*graph, tools::Listing::Style::Pattern);
      return fmt::format("{}\nin this graph:\n{}", point_at(found.miss.span, found.miss.reason),
                         tools::indented(listing.text(), "  "));
    });
  });
  if (!outcome.fires || !seen_.insert(fingerprint(trial)).second) return;

  const std::uint64_t revision = graph->revision();
  const detail::AssumptionLog assumptions;
  const Strategy alone{.kind = Strategy::Kind::Rule, .rule = &rule_, .span = rule_.span};
  run(materials_.program, {.kind = Strategy::Kind::Once, .steps = {alone}, .span = rule_.span},
      *graph);
  if (graph->revision() == revision) {
    return note_miss(2 * kBuilt, [] { return "it matches, but changes nothing\n"; });
  }
  for (const NamedStrategy& pass : materials_.program.passes) {
    if (pass.name == "complete_trial" && pass.strategy.span.file == rule_.span.file) {
      run(materials_.program, pass.strategy, *graph);
    }
  }
  trial.after = written(*graph);
  trial.assumed_finite = assumptions.finite();
  outcome.trial = trials_.size();
  trials_.push_back(std::move(trial));
} catch (const std::runtime_error& error) {
  if (obstacles_.error.empty()) obstacles_.error = error.what();
}

void Search::note_miss(std::size_t progress, const std::function<std::string()>& describe) {
  if (progress <= best_progress_ && !obstacles_.miss.empty()) return;
  best_progress_ = progress;
  obstacles_.miss = describe();
}

}  // namespace regraft::refute
