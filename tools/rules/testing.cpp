// `test`: runs the tests of rule files.
#include <fmt/format.h>

#include <cctype>
#include <set>

#include "api/access.h"
#include "api/known_formats.h"
#include "engine/graph/uncalled.h"
#include "engine/run/runner.h"
#include "regraft/graph.h"
#include "tools/diff/comparison.h"
#include "tools/show/listing.h"
#include "tools/show/variables.h"
#include "tools/text.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

namespace fs = std::filesystem;
using Side = TestGraph::Kind;

/// A test's verdict, thrown from wherever it becomes clear.
struct Failure {
  std::string message;
};

std::string listed(const Graph& graph) { return Listing(graph, Listing::Style::Anonymous).text(); }

/// Writes graphs for `--emit`, under names that are safe and distinct.
class Emitter {
 public:
  Emitter(fs::path folder, const api::RuleSets& sets) : folder_(std::move(folder)) {
    api::protect_rule_files(sets, files_read_);
    for (const auto& set : sets.all) {
      for (const Test& test : set->program()->tests) {
        for (const TestGraph* side : {&test.given, &test.expected}) {
          if (side->kind == Side::File) files_read_.add(side->text, "a test's graph");
        }
      }
    }
    std::error_code error;
    if (!folder_.empty()) fs::create_directories(folder_, error);
    if (error) throw Error(fmt::format("cannot make {}: {}", folder_.string(), error.message()));
  }

  void begin(const std::string& rules, const Test& test) {
    constexpr std::size_t kLongest = 150;
    std::string stem;
    for (const char c : fmt::format("{} {}", fs::path(rules).stem().string(), test.name)) {
      if (is_word_character(c)) {
        stem += static_cast<char>(std::tolower(c));
      } else if (!stem.empty() && !stem.ends_with('-')) {
        stem += '-';
      }
    }
    stem.resize(stem.find_last_not_of('-', kLongest) + 1);
    if (stem.empty()) stem = "test";
    stem_ = stem;
    for (int copy = 2; !taken_.insert(stem_).second; ++copy) {
      stem_ = fmt::format("{}-{}", stem, copy);
    }
  }

  void write(const Model& model, std::string_view moment) const {
    if (folder_.empty()) return;
    const Format& format = api::usual_format(api::Access::graph(model).dialect_name());
    api::Access::document(model).other_files = files_read_;
    model.write(folder_ / fmt::format("{}.{}{}", stem_, moment, format.extensions.front()));
  }

 private:
  fs::path folder_;
  ProtectedFiles files_read_;
  std::string stem_;
  std::set<std::string> taken_;
};

/// The tests of one rule file.
class Suite {
 public:
  Suite(const api::RuleSet& set, const ModelOptions& reading)
      : source_(set.source()),
        program_(set.program()),
        loading_(set.options()),
        keep_(reading.keep) {
    if (program_->dialect != "any") {
      loading_.dialect = program_->dialect;
    } else if (loading_.dialect.empty()) {
      loading_.dialect = "onnx";
      program_ = api::load_program(source_, loading_);
    }
  }

  /// Appends what there is to say, and gives the number of failures.
  std::size_t run_all(Emitter& emitter, std::string& text) {
    std::size_t failures = 0;
    for (std::size_t index = 0; index < program_->tests.size(); ++index) {
      const Test& test = program_->tests[index];
      emitter.begin(source_.name, test);
      std::string message;
      try {
        run_one(index, emitter);
        continue;
      } catch (const Failure& failure) {
        message = failure.message;
      }
      ++failures;
      append(text, "{}: FAILED {:?}\n{}\n", test.span.place(), test.name, indented(message, "  "));
    }
    for (const Rule& rule : program_->rules) {
      if (rule.span.file != &program_->files.front() || fired_.contains(rule.name)) continue;
      append(text, "{}: no test fires rule {}\n", rule.span.place(), rule.name);
    }
    append(text, "{}: {} passed, {} failed\n", source_.name, program_->tests.size() - failures,
           failures);
    return failures;
  }

 private:
  /// What goes wrong in `step` is the test's failure, where a full disk would be the command's.
  template <class Step>
  static auto within_test(std::string_view doing, Step step) {
    try {
      return step();
    } catch (const std::runtime_error& error) {
      throw Failure{fmt::format("{}:\n{}", doing, error.what())};
    }
  }

  Model build(const Program& program, const Test& test, const TestGraph& side) const {
    Model model = within_test("cannot make the graph", [&] {
      if (side.kind == Side::File) return Model::read(side.text, {.keep = keep_});
      const ReadOptions options{program.ops, keep_};
      const Format& usual = api::usual_format(loading_.dialect);
      if (side.kind == Side::Text) {
        const auto input = Input::from_memory("the text at " + side.span.place(), side.text);
        return api::Access::model(api::text_format(loading_.dialect).read(input, options), usual);
      }
      std::unique_ptr<Graph> graph = usual.create({program.ops}, test.opset);
      build_test_graph(program, test, side.expression, *graph);
      return api::Access::model(std::move(graph), usual);
    });
    if (api::Access::graph(model).dialect_name() != loading_.dialect) {
      throw Failure{fmt::format("{} is not a graph of dialect {}", side.text, loading_.dialect)};
    }
    return model;
  }

  api::SharedProgram program_for(const Test& test) const {
    if (test.settings.empty()) return program_;
    dsl::Options options = loading_;
    options.overrides = test.settings;
    return within_test("cannot load the rules with its settings",
                       [&] { return api::load_program(source_, options); });
  }

  void run_one(std::size_t index, const Emitter& emitter) {
    const api::SharedProgram program = program_for(program_->tests[index]);
    const Test& test = program->tests[index];
    const Model model = build(*program, test, test.given);
    Graph& graph = api::Access::graph(model);
    if (test.expected.kind == Side::Error) return expect_error(*program, test, graph);

    std::set<std::string_view> given_functions;
    for (const RegionId region : graph.regions()) given_functions.insert(graph.name(region));
    emitter.write(model, "before");
    const std::uint64_t revision = graph.revision();
    const std::string trace = within_test("the rules ended in an error",
                                          [&] { return run_traced(*program, test, graph); });
    emitter.write(model, "after");

    const bool is_unchanged = test.expected.kind == Side::Unchanged;
    const Model expected = build(*program, test, is_unchanged ? test.given : test.expected);
    within_test("cannot compare the graphs", [&] {
      Graph& wanted = api::Access::graph(expected);
      // What is expected need not leave out a function that has gone with its last caller.
      remove_uncalled_functions(wanted, [&](RegionId function) {
        return !given_functions.contains(wanted.name(function)) ||
               graph.find_function(wanted.name(function));
      });
      std::optional<std::string> reason;
      if (!is_unchanged) {
        const bool guess = test.expected.kind != Side::Expression &&
                           graph.has_implicit_outputs(graph.main_region());
        reason = structural_difference(wanted, guess ? *reread(*program, graph) : graph);
      } else if (graph.revision() != revision) {
        reason = "the graph was expected to stay unchanged";
      }
      if (!reason) return;
      throw Failure{fmt::format("{}\n{}{}", *reason,
                                side_by_side("expected", listed(wanted), "actual", listed(graph)),
                                trace.empty() ? "no rule matched" : trace)};
    });
  }

  /// The outputs of an expected file are guessed on reading it, so the result's must be too.
  std::unique_ptr<Graph> reread(const Program& program, const Graph& graph) const {
    const Format& format = api::usual_format(loading_.dialect);
    Output output = Output::to_memory();
    format.write(graph, output);
    return format.read(Input::from_memory("the result", output.take_bytes()), {program.ops, keep_});
  }

  void expect_error(const Program& program, const Test& test, Graph& graph) {
    const std::string& wanted = test.expected.text;
    try {
      run_traced(program, test, graph);
    } catch (const Error& error) {
      const std::string_view message = error.what();
      if (message.find(wanted) == std::string_view::npos) {
        throw Failure{fmt::format("expected an error with {:?}, but got:\n{}", wanted, message)};
      }
      // A rule that stops the run commits nothing, so only the message tells of it.
      for (const Rule& rule : program.rules) {
        if (names(message, rule.name)) fired_.insert(rule.name);
      }
      return;
    }
    throw Failure{fmt::format("expected an error with {:?}, but the rules gave:\n{}", wanted,
                              indented(listed(graph), "  "))};
  }

  static bool names(std::string_view message, std::string_view word) {
    const auto is_in_word = [&](std::size_t at) {
      return at < message.size() && is_word_character(message[at]);
    };
    for (auto at = message.find(word); at != message.npos; at = message.find(word, at + 1)) {
      if (!is_in_word(at - 1) && !is_in_word(at + word.size())) return true;
    }
    return false;
  }

  /// Gives a line for each of the first few applications.
  std::string run_traced(const Program& program, const Test& test, Graph& graph) {
    constexpr std::size_t kLongestTrace = 1000;
    std::string trace;
    Observer observer;
    observer.trace = [&](const Graph&, const Event& event) {
      if (event.skip_reason.empty()) fired_.emplace(event.rule);
      if (trace.size() < kLongestTrace) append(trace, "{}\n", api::trace_line(graph, event));
    };
    run(program, test.strategy ? *test.strategy : program.main, graph, observer);
    return trace;
  }

  const dsl::Source& source_;
  api::SharedProgram program_;
  dsl::Options loading_;
  std::vector<std::string> keep_;
  std::set<std::string> fired_;
};

}  // namespace

Answer run_tests(const std::vector<std::string>& rules, const TestOptions& options) {
  dsl::Options loading{.settings = options.settings, .skipped = options.skipped, .thorough = true};
  if (!options.model.format.empty())
    loading.dialect = api::format_named(options.model.format).dialect;
  api::RuleSets sets;
  for (const std::string& name : rules) {
    sets.all.push_back(std::make_unique<api::RuleSet>(dsl::Source{.name = name}, loading));
  }
  api::refuse_unknown_settings(sets, options.settings);
  api::refuse_unknown_steps(sets, options.skipped);

  Emitter emitter(options.emit, sets);
  Answer answer;
  for (const auto& set : sets.all) {
    Suite suite(*set, options.model);
    if (suite.run_all(emitter, answer.text) > 0) answer.positive = false;
  }
  return answer;
}

}  // namespace regraft::tools
