// What the command line cannot show. tests/language has the language itself.
#include "dsl/loader.h"

#include <gtest/gtest.h>

#include <string>

#include "api/library.h"
#include "engine/graph/op_table.h"

namespace regraft::dsl {
namespace {

std::shared_ptr<const OpTable> table_of(std::string_view generated, std::string_view added = "") {
  return load_op_table({{"generated.graft", generated}, {"added.graft", added}}, api::builtins());
}

Loaded load_text(Source::Kind kind, std::string text) {
  return load({.kind = kind, .name = "text", .text = std::move(text)}, api::environment(),
              {.thorough = true});
}

TEST(OpTableLoader, ReadsASignatureAndABody) {
  const auto table = table_of(R"(
op my.domain::Mix(a: ref T, b?: i64, *rest: T[N]) -> (y: T) {
  pure
  type T in [f32, f64]
  attr N: int
  attr alpha: float = -0.5
  attr perm?: ints
})");
  const OpInfo* op = table->find(Symbol("my.domain::Mix"), 0);
  ASSERT_NE(op, nullptr);
  EXPECT_TRUE(op->pure && op->has_signature && !op->commutative && !op->open_attributes);
  ASSERT_EQ(op->operands.size(), 3U);
  EXPECT_TRUE(op->operands[0].ref && op->operands[0].type_variable == Symbol("T"));
  EXPECT_TRUE(op->operands[1].optional && op->operands[1].dtype == DType::I64);
  EXPECT_TRUE(op->operands[2].variadic && op->operands[2].count == Symbol("N"));
  EXPECT_EQ(op->constraints.at(0).allowed, (std::vector{DType::F32, DType::F64}));
  EXPECT_TRUE(op->find_attribute(Symbol("N"))->required);
  EXPECT_EQ(op->find_attribute(Symbol("alpha"))->default_value.as_float(), -0.5);
  EXPECT_FALSE(op->find_attribute(Symbol("perm"))->required);
}

TEST(OpTableLoader, AddsFactsToVersionsFromTheirSinceOn) {
  const auto table = table_of(R"(
op Cut(x, axes) { since 13 }
op Cut(x) { since 1  attr axes: ints  attr old: int = 0 }
op Cut { since 20  removed }
)",
                              R"(
fn same(x) = type(x)
op Cut { result = same(x) if old is None else None }
op Cut { since 13  pure }
)");
  const auto versions = table->versions(Symbol("Cut"));
  ASSERT_EQ(versions.size(), 3U);
  EXPECT_TRUE(versions[0].since == 1 && !versions[0].pure);
  EXPECT_TRUE(versions[1].since == 13 && versions[1].pure);
  EXPECT_TRUE(versions[2].removed);
  EXPECT_EQ(versions[0].find_fact(Symbol("result"))->function->parameter_count, 4U);
  EXPECT_EQ(versions[1].find_fact(Symbol("result"))->function->parameter_count, 3U);
}

TEST(OpTableLoader, ParsesAnOpOnlyWhenItIsAskedFor) {
  const auto table = table_of("op Broken(x y)\nop Fine(x)\n");
  EXPECT_EQ(table->names().size(), 2U);
  EXPECT_EQ(table->versions(Symbol("Fine")).size(), 1U);
  EXPECT_TRUE(table->versions(Symbol("Missing")).empty());
  try {
    table->versions(Symbol("Broken"));
    FAIL() << "the syntax error went unnoticed";
  } catch (const SourceError& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with("generated.graft:1:13:"));
  }
}

// Laziness would otherwise hide a faulty entry until a user's graph held that op.
TEST(OpTableLoader, LoadsEveryShippedOp) {
  for (const std::string_view dialect : {"hlo", "onnx", "tf"}) {
    const auto table = api::environment().op_table(dialect);
    for (const std::string_view name : table->names()) {
      EXPECT_NO_THROW(EXPECT_FALSE(table->versions(Symbol(name)).empty())) << name;
    }
  }
}

/// Each prefix of the text, and the text without each byte, either loads or says why not.
void expect_damage_is_reported(Source::Kind kind, const std::string& text) {
  ASSERT_EQ(load_text(kind, text).errors, std::vector<std::string>());
  for (std::size_t i = 0; i < text.size(); ++i) {
    for (const std::string& damaged : {text.substr(0, i), std::string(text).erase(i, 1)}) {
      const Loaded loaded = load_text(kind, damaged);
      EXPECT_EQ(loaded.program == nullptr, !loaded.errors.empty()) << damaged;
      for (const std::string& error : loaded.errors)
        EXPECT_TRUE(error.starts_with("text:")) << error;
    }
  }
}

TEST(Loader, ReportsDamagedText) {
  expect_damage_is_reported(Source::Kind::Dsl, R"(dialect onnx
param k = [f32[...], -1.5e3, "\x41\u00e9"]
op a.b::C(x: ref T, *y?: T[N]) -> (z) { since 2 attr n: int = 1 type T in [f32] result = type(x) }
pattern p(x, n) = (Split(x, **_) as n)[1] | Mul(x, near(1, .1))
fn f(xs) = [(a, b) for a, b in xs[1::2] if not a] if xs else f"{xs}{{"
rule r { match Max(p(x, n), *_, @name=s?) for i in f(xs=s) { set n.a = i } if x { rewrite x } }
pass main = sequence(once(r), cse())
test "t" { input x = f32[] set k = [] given text '''a''' expect error "e" })");
}

TEST(Loader, ReportsDamagedYaml) {
  expect_damage_is_reported(Source::Kind::Yaml, R"yaml(dialect: onnx
params: {k: &k [1, "\u00e9"], j: {value: *k, doc: d}}
functions: {"f(x)": 'x or ''y'''}
ops: [Mine]
rules:
  - name: r
    match: [Relu(x)]
    let: {y: x}
    do: |
      rewrite y
tests: [{name: t, set: {k: []}, opset: 9, given: {text: a}, expect: unchanged}]
)yaml");
}

}  // namespace
}  // namespace regraft::dsl
