// Rules and ops that are read from an image are those that were written to it.
#include "dsl/image/image.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "api/access.h"
#include "api/library.h"
#include "engine/graph/op_table.h"

namespace regraft::dsl {
namespace {

constexpr std::string_view kOps = R"(
fn same(x) = type(x)
op Neg(x: T) -> (y: T) { since 6  pure  type T in [f32, f8e5m2]  result = same(x) }
op Neg { since 99  removed }
op Elu(x: T) -> (y: T) { pure  attr alpha: float = 1.5 }
)";

constexpr const char* kRules = R"(dialect onnx
param sizes = [-1, 2.5, "three", True, None, f8e5m2, f32["n", None, 4], tuple([i64[], bool[0]])]
op my::Twice(x) -> (y) { pure  result = type(x) }
fn depth(x) = 1 + depth(inputs(x)[0]) if op(x) == "Neg" else 0
rule doubled { match Neg(Neg(x)) as outer  where depth(outer) == 2  rewrite my::Twice(x) }
rule failing { match Elu(x, alpha=1.5)  where sizes[len(sizes)]  rewrite x }
)";

class ImageTest : public testing::Test {
 protected:
  ImageTest()
      : ops_(load_op_table({{"ops.graft", kOps}}, api::builtins())),
        program_(api::load_program({.kind = Source::Kind::Dsl, .name = "rules", .text = kRules},
                                   {.ops = ops_})),
        bytes_(write_image(std::vector<DialectTable>{{"onnx", ops_}}, {&program_, 1},
                           api::builtins())),
        image_(bytes_.data(), api::builtins()) {}

  /// The model that the program makes of these nodes, or its error.
  static std::string outcome(const Program& program, const std::string& nodes) {
    const Model model = Model::from_bytes(
        R"(<ir_version: 9, opset_import: ["" : 20]> g (float[2] x) => (float[2] y) {)" + nodes +
            "}",
        {.format = "onnxtxt"});
    try {
      run(program, program.main, api::Access::graph(model));
    } catch (const Error& error) {
      return error.what();
    }
    return model.to_bytes("onnx");
  }

  std::shared_ptr<const OpTable> ops_;
  api::SharedProgram program_;
  std::string bytes_;
  Image image_;
};

TEST_F(ImageTest, KeepsEveryVersionOfAnOp) {
  const auto table = image_.op_table("onnx");
  EXPECT_EQ(table->names(), ops_->names());
  const OpInfo* const neg = table->find(Symbol("Neg"), 13);
  ASSERT_NE(neg, nullptr);
  EXPECT_EQ(neg->constraints.at(0).allowed, (std::vector{DType::F32, dtype_named("f8e5m2")}));
  EXPECT_EQ(neg->facts.at(0).function->span.text(), "result = same(x)");
  EXPECT_EQ(table->find(Symbol("Neg"), 99), nullptr);
  EXPECT_EQ(table->find(Symbol("Abs"), 13), nullptr);
  EXPECT_EQ(image_.op_table("hlo"), nullptr);
}

TEST_F(ImageTest, KeepsDataOfEachKind) {
  EXPECT_EQ(image_.program("rules")->params.at(0).value, program_->params.at(0).value);
  EXPECT_EQ(image_.program("others"), nullptr);
}

TEST_F(ImageTest, RewritesAsTheTextDoes) {
  const std::string nodes = "a = Neg(x) b = Neg(a) c = Neg(b) y = Abs(c)";
  EXPECT_THAT(outcome(*program_, nodes), testing::HasSubstr("Twice"));
  EXPECT_EQ(outcome(*image_.program("rules"), nodes), outcome(*program_, nodes));
}

TEST_F(ImageTest, PointsAtAnErrorAsTheTextDoes) {
  EXPECT_THAT(outcome(*program_, "y = Elu(x)"), testing::HasSubstr("rules:6:"));
  EXPECT_EQ(outcome(*image_.program("rules"), "y = Elu(x)"), outcome(*program_, "y = Elu(x)"));
}

}  // namespace
}  // namespace regraft::dsl
