#include "regraft/regraft.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace regraft {
namespace {

Model hlo_model() {
  return Model::from_bytes(
      "HloModule m\nENTRY e { x = f32[2] parameter(0) ROOT y = f32[2] abs(x) }", {.format = "hlo"});
}

Model onnx_model() { return Model::read("examples/onnx/block.onnxtxt"); }

TEST(Api, AppliesReportsAndWrites) {
  Model model = hlo_model();
  std::string trace;
  const Report report = model.apply(
      Rules::parse("dialect hlo param on = False rule r { match Abs(x) where on rewrite x }",
                   {{"on", "true"}}),
      {.trace = [&](std::string_view line) { trace = line; }});
  EXPECT_EQ(report.nodes_before, 2U);
  EXPECT_EQ(report.nodes_after, 1U);
  ASSERT_EQ(report.rules.size(), 1U);
  EXPECT_EQ(report.rules[0].applied, 1U);
  EXPECT_EQ(trace, "applied r at y (Abs)");
  EXPECT_EQ(model.to_bytes().find("abs"), std::string::npos);
}

TEST(Api, RulesForAnyDialectServeEach) {
  const Rules rules = Rules::parse_yaml(
      "dialect: any\nrules: [{name: r, match: _(x) as n, where: 'op(n) in [\"Abs\", \"Erf\"]', "
      "rewrite: Tanh(x)}]");
  for (Model (*const make)() : {hlo_model, onnx_model}) {
    Model model = make();
    model.apply(rules);
    EXPECT_EQ(model.find("Tanh(_)").size(), 1U);
  }
}

TEST(Api, TextIsInTheDslOrInYaml) {
  for (const char* const text : {
           "# dialect: no\ndialect hlo op Mine(x: f32) -> (y: f32) {}\n"
           "rule r { match Abs(x) rewrite x }",
           "dialect hlo op Mine(x: f32) -> (y: f32) {} rule r { match Abs(x) rewrite x }",
           "# dialect hlo\nrules: [{name: r, match: Abs(x), rewrite: x}]\ndialect: hlo",
           R"json({"dialect":"hlo","rules":[{"name":"r","match":"Abs(x)","rewrite":"x"}]})json",
       }) {
    EXPECT_EQ(hlo_model().apply(Rules::parse(text)).nodes_after, 1U) << text;
  }
  EXPECT_THAT([] { Rules::parse("dialect: hlo\nrules: [{name: r"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("invalid YAML")));
}

// The fact is first asked for when the commit finds that the sine has lost its last use.
TEST(Api, AModelSurvivesAnErrorWhileAnApplicationCommits) {
  Model model = Model::from_bytes(
      "ENTRY e { x = f32[2] parameter(0) s = f32[2] sine(x) ROOT y = f32[2] abs(s) }",
      {.format = "hlo"});
  const Rules rules = Rules::parse(
      "dialect hlo op Sin { effects_if = 1 // 0 } rule r { match Abs(Sin(x)) rewrite Tanh(x) }");
  EXPECT_THROW(model.apply(rules), Error);
  EXPECT_EQ(model.find("Tanh(_)").size() + model.find("Abs(_)").size(), 1U);
  EXPECT_EQ(Model::from_bytes(model.to_bytes(), {.format = "hlo"}).find("Tanh(_) | Abs(_)").size(),
            1U);
}

TEST(Api, MatchesOutliveTheModel) {
  const std::vector<Match> matches = onnx_model().find("Div(x, constant(c))", "c > 1");
  ASSERT_EQ(matches.size(), 1U);
  EXPECT_EQ(matches[0].root, "scaled");
  EXPECT_EQ(matches[0].bindings[0].value.as_string(), "hidden");
  EXPECT_NEAR(matches[0].bindings[1].value.as_float(), 1.41421, 1e-5);
}

TEST(Api, BadInputThrows) {
  EXPECT_THROW(Rules::load("hlo/all-to-all", {{"nope", "1"}}), Error);
  EXPECT_THROW(onnx_model().apply(Rules::load("hlo/all-to-all")), Error);
  EXPECT_THROW(Model::from_bytes("", {}), Error);
  EXPECT_THROW(hlo_model().to_bytes("onnx"), Error);
}

}  // namespace
}  // namespace regraft
