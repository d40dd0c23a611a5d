#include "tests/fuzz/exercise.h"

#include <map>
#include <optional>
#include <vector>

#include "api/access.h"
#include "api/known_formats.h"
#include "tools/tools.h"

namespace regraft::fuzz {
namespace {

template <class Work>
bool succeeds(const Work& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

const std::vector<Rules>& shipped_rules(std::string_view dialect) {
  static const std::map<std::string_view, std::vector<Rules>> kRules = {
      {"hlo", {Rules::load("hlo/all-to-all")}},
      {"onnx", {Rules::load("onnx/simplify")}},
      {"tf",
       {Rules::load("tf/order-collectives"), Rules::load("tf/xla-fallback"),
        Rules::load("tf/partition")}},
  };
  return kRules.at(dialect);
}

/// Stops a run early: rules that never settle would spend the fuzzer's time on reaching the limit.
Observer impatient_observer() {
  return {.trace = [left = 200](const Graph&, const Event&) mutable {
    if (--left == 0) throw Error("enough");
  }};
}

}  // namespace

void exercise_rules(dsl::Source::Kind kind, std::string text) {
  api::SharedProgram program;
  succeeds([&] {
    program = api::load_program({.kind = kind, .name = "input", .text = std::move(text)},
                                {.thorough = true, .strict = true});
  });
  if (!program || program->dialect == "any") return;
  for (const Test& test : program->tests) {
    if (test.given.kind != TestGraph::Kind::Expression) continue;
    succeeds([&] {
      const Format& format = api::usual_format(program->dialect);
      const std::unique_ptr<Graph> graph = format.create({program->ops}, test.opset);
      build_test_graph(*program, test, test.given.expression, *graph);
      for (const Rule& rule : program->rules) {
        probe(*program, rule, *graph, NodeId(), true, [](const Probe&) {});
      }
      run(*program, test.strategy ? *test.strategy : program->main, *graph, impatient_observer());
      Output output = Output::to_memory();
      format.write(*graph, output);
    });
  }
}

void exercise_model(const std::string& format, const std::string& bytes) {
  std::optional<Model> model;
  if (!succeeds([&] { model = Model::from_bytes(bytes, {.format = format}); })) return;
  const Format& read = api::format_named(format);
  const std::string_view dialect = read.dialect;
  const std::string target(read.write != nullptr ? read.name : api::usual_format(dialect).name);

  succeeds([&] { tools::show(*model, {}); });
  succeeds([&] { tools::analyze(*model, "buffer-symbols", shipped_rules(dialect).front()); });
  for (const Rules& rules : shipped_rules(dialect)) succeeds([&] { model->apply(rules); });

  std::string written;
  if (succeeds([&] { written = model->to_bytes(target); })) {
    Model::from_bytes(std::move(written), {.format = target});
  }
}

}  // namespace regraft::fuzz
