// Google Benchmark cases for the paths that every run depends on. Times are per node of the graph,
// except for loading rules.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "regraft/regraft.h"

namespace {

constexpr int kBlocks = 2'500;
constexpr int kNodes = 4 * kBlocks;

/// A chain of blocks of four nodes, as an ONNX file.
const std::string& onnx_chain() {
  static const std::string kBytes = [] {
    std::string text = R"(<ir_version: 9, opset_import: ["" : 20]> g (float[N, 8] v0) => (y) {)";
    for (int i = 0; i < kNodes; i += 4) {
      text += fmt::format("v{1} = Neg(v{0}) v{2} = Neg(v{1}) v{3} = Softmax<axis = 1>(v{2})\n", i,
                          i + 1, i + 2, i + 3);
      text += fmt::format("v{} = Add(v{}, v{})\n", i + 4, i + 3, i);
    }
    text += fmt::format("y = Tanh(v{}) }}", kNodes);
    return regraft::Model::from_bytes(text, {.format = "onnxtxt"}).to_bytes("onnx");
  }();
  return kBytes;
}

regraft::Model read_chain() { return regraft::Model::from_bytes(onnx_chain(), {.format = "onnx"}); }

regraft::Rules one_rule(const char* clauses) {
  return regraft::Rules::parse(fmt::format("dialect onnx rule measured {{ {} }}", clauses));
}

void rewrite(benchmark::State& state, const char* clauses) {
  const regraft::Rules rules = one_rule(clauses);
  regraft::Model model = read_chain();
  while (state.KeepRunningBatch(kNodes)) {
    state.PauseTiming();
    model = read_chain();
    state.ResumeTiming();
    benchmark::DoNotOptimize(model.apply(rules));
  }
}
BENCHMARK_CAPTURE(rewrite, index_miss, "match Add(Cos(x), _) rewrite x");
BENCHMARK_CAPTURE(rewrite, attribute_miss, "match Softmax(x, axis=0) rewrite x");
BENCHMARK_CAPTURE(rewrite, inferred_condition, "match Add(x, _) where rank(x) == 3 rewrite x");
BENCHMARK_CAPTURE(rewrite, bypass, "match Neg(Neg(x)) rewrite x");
BENCHMARK_CAPTURE(rewrite, new_node, "match Add(a, b) rewrite Sum(a, b)");
BENCHMARK_CAPTURE(rewrite, second_root,
                  "match Neg(x) match Add(a, x) as b replace b with Sub(a, x)");

void read_onnx(benchmark::State& state) {
  while (state.KeepRunningBatch(kNodes)) benchmark::DoNotOptimize(read_chain());
}
BENCHMARK(read_onnx);

void write_onnx(benchmark::State& state) {
  regraft::Model model = read_chain();
  model.apply(one_rule("match Neg(Neg(x)) rewrite x"));
  while (state.KeepRunningBatch(kNodes)) benchmark::DoNotOptimize(model.to_bytes());
}
BENCHMARK(write_onnx);

void read_hlo(benchmark::State& state) {
  std::string text = "HloModule m\nENTRY e {\n  v0 = f32[4,8]{1,0} parameter(0)\n";
  for (int i = 0; i < kNodes; ++i) {
    text +=
        fmt::format("  v{} = f32[4,8]{{1,0}} add(v{}, v0), metadata={{op_name=\"f\"}}\n", i + 1, i);
  }
  text += "}\n";
  while (state.KeepRunningBatch(kNodes)) {
    benchmark::DoNotOptimize(regraft::Model::from_bytes(text, {.format = "hlo"}));
  }
}
BENCHMARK(read_hlo);

void load_simplify(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(regraft::Rules::load("onnx/simplify"));
}
BENCHMARK(load_simplify);

}  // namespace

BENCHMARK_MAIN();
