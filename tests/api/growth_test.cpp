// Chains along which the steps of a fixpoint take turns. Work is counted in visits of nodes, a
// fixed number of which lie between two reports of progress.
#include <gtest/gtest.h>

#include <regex>
#include <string>

#include "regraft/regraft.h"

namespace regraft {
namespace {

struct Outcome {
  std::size_t reports = 0;
  std::size_t nodes = 0;
};

/// `link` leads from v@ to v#.
Outcome simplify_chain(const std::string& link, int length) {
  std::string text = R"(<ir_version: 8, opset_import: ["": 17]> g (float[n, 3] v0) => (float[] v)" +
                     std::to_string(length) + ") <int64 two = {2}, int64[1] axes = {0}> {";
  const std::regex here("@");
  const std::regex next("#");
  for (int i = 0; i < length; ++i) {
    text += std::regex_replace(std::regex_replace(link, here, std::to_string(i)), next,
                               std::to_string(i + 1));
  }
  Model model = Model::from_bytes(text + "}", {.format = "onnxtxt"});
  Outcome outcome;
  ApplyOptions options;
  options.progress = [&](std::size_t /*applications*/) { ++outcome.reports; };
  outcome.nodes = model.apply(Rules::load("onnx/simplify"), options).nodes_after;
  return outcome;
}

// A round for each link would visit each link's nodes 300 times on average.
void expect_even_growth(const std::string& link, std::size_t nodes_per_link) {
  constexpr int kLength = 600;
  constexpr std::size_t kVisitsPerReport = 4096;
  const Outcome outcome = simplify_chain(link, kLength);
  EXPECT_EQ(outcome.nodes, kLength * nodes_per_link);
  EXPECT_LT(outcome.reports * kVisitsPerReport / kLength, 250);
}

const std::string kIfOnRank = R"(
  s@ = Shape(v@)  r@ = Size(s@)  c@ = Equal(r@, two)
  w@ = If(c@) <then_branch = yes () => (float[] a@) { a@ = Sin(v@) },
               else_branch = no () => (float[] b@) { b@ = Unsqueeze(v@, axes) }>
)";

TEST(Growth, EachIfDecidesTheNext) { expect_even_growth(kIfOnRank + "v# = Cos(w@)\n", 2); }

TEST(Growth, EachIfLiesInABranchOfAnIfThatStays) {
  expect_even_growth(R"(
    m@ = ReduceMax<keepdims = 0>(v@)  p@ = Cast<to = 9>(m@)
    v# = If(p@) <else_branch = other () => (float[] e@) { e@ = Cos(v@) },
                 then_branch = inner () => (float[] w@) {)" +
                         kIfOnRank + "}>\n",
                     5);
}

}  // namespace
}  // namespace regraft
