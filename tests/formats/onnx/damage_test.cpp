// Damaged models end in an `Error`, never in a crash. tests/conformance/onnx judges sound ones.
#include <gtest/gtest.h>

#include "formats/onnx/proto/schema.h"
#include "formats/onnx/text/parser.h"
#include "regraft/regraft.h"

namespace regraft::onnx {
namespace {

constexpr std::string_view kModel = R"(
    <ir_version: 10, opset_import: ["": 18, "l": 1]>
    g (float[n, 2] x, float[2] d = {1, 2}) => (float[n, 2] y)
      <bool c = {1}, int64[1] a = {0}, float[n, 2] t> {
      u = Transpose<perm = [1, 0]>(x)
      t = Transpose(u)
      f = l.F<s = 0.5>(t)
      y = If(c) <then_branch = p () => (float[n, 2] o) <float k = {2}> {
                   m = Mul(f, k)  o = Add(m, d) },
                 else_branch = q () => (float[n, 2] o) { w = Unsqueeze(f, a)  o = Squeeze(w, a) }>
    }
    <domain: "l", opset_import: ["": 18]>
    F <s: float = 1.0> (i) => (r) { r = Elu<alpha: float = @s>(i) })";

/// Why the model cannot be read, simplified and written; empty if it can.
std::string refusal(std::string bytes) {
  static const Rules simplify = Rules::load("onnx/simplify");
  std::string written;
  try {
    Model model = Model::from_bytes(std::move(bytes), {.format = "onnx"});
    model.apply(simplify);
    written = model.to_bytes();
  } catch (const Error& error) {
    return error.what();
  }
  EXPECT_NO_THROW(Model::from_bytes(written, {.format = "onnx"}));
  return {};
}

TEST(OnnxDamage, EveryCutIsRefusedUnlessItFallsBetweenTheModelsFields) {
  const std::string model = text::parse_model("model", kModel);
  ASSERT_EQ(refusal(model), "");
  std::size_t begin = 0;
  for (const Field& field : Fields(model)) {
    for (std::size_t size = begin + 1; size < begin + field.whole().size(); ++size) {
      EXPECT_NE(refusal(model.substr(0, size)).find("cut off"), std::string::npos) << size;
    }
    begin += field.whole().size();
  }
}

TEST(OnnxDamage, AChangedByteGivesAnErrorOrAModelThatReadsBack) {
  const std::string model = text::parse_model("model", kModel);
  std::size_t refused = 0;
  for (std::size_t position = 0; position < model.size(); ++position) {
    for (const char bits : {'\x01', '\x08', '\x80'}) {
      SCOPED_TRACE(position);
      std::string changed = model;
      changed[position] ^= bits;
      refused += refusal(changed).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(refused, model.size());
}

TEST(OnnxDamage, DeepSubgraphsAreRefused) {
  const auto wrapped = [](std::uint32_t tag, Message inner) {
    Message outer;
    outer.add_message(tag, std::move(inner));
    return outer;
  };
  Message graph;
  for (int depth = 0; depth < 5000; ++depth) {
    Message attribute = wrapped(AttributeField::Graph, std::move(graph));
    graph = wrapped(GraphField::Node, wrapped(NodeField::Attribute, std::move(attribute)));
  }
  Message training = wrapped(ModelField::TrainingInfo, wrapped(TrainingField::Algorithm, graph));
  training.add_message(ModelField::Graph, {});
  for (const Message& model : {wrapped(ModelField::Graph, graph), training}) {
    EXPECT_NE(refusal(model.str()).find("nested more than 100 deep"), std::string::npos);
  }
}

}  // namespace
}  // namespace regraft::onnx
