#include <gtest/gtest.h>

#include "engine/graph/op_table.h"
#include "formats/hlo/hlo.h"
#include "formats/hlo/syntax/attributes.h"
#include "formats/hlo/syntax/literals.h"
#include "formats/hlo/syntax/opcodes.h"
#include "formats/hlo/syntax/shapes.h"
#include "regraft/error.h"
#include "regraft/operators.h"

namespace regraft::hlo {
namespace {

std::unique_ptr<Graph> read(std::string text) {
  return formats()[0].read(Input::from_memory("m.hlo", std::move(text)),
                           {.ops = std::make_shared<OpTable>()});
}

std::string write(const Graph& graph) {
  Output output = Output::to_memory();
  formats()[0].write(graph, output);
  return output.take_bytes();
}

std::string entry(const std::string& body) { return "ENTRY e {\n" + body + "\n}\n"; }

std::string refusal(const std::string& text) {
  try {
    read(text);
  } catch (const Error& error) {
    const std::string message = error.what();
    return message.substr(0, message.find('\n'));
  }
  return "accepted";
}

std::string corners() {
  return std::string(
      Input::open("tests/conformance/xla/cases/roundtrip/syntax_corners.hlo")->bytes());
}

TEST(HloText, ACopyIsExact) {
  for (const std::string& text : {
           corners(),
           std::string("a{x = f32[] constant(1)}"),
           std::string("HloModule m,k=1 ENTRY%e()->f32[]{%x=f32[]constant(1)}// end"),
           std::string("e {\r\n\tx = f32[] constant(1) // é\r\n}\r\n"),
           entry("x = f9[2] brand-new(), novel=a{b}c d, literal=f32[2]{0} {1, 2}"),
           entry("x = f32[] custom-call(), backend_config={url = http://a, it's = (}"),
           entry("x = f32[/**/2 , 3] /**/ {0 , 1} iota /**/ ( ) /**/ , iota_dimension=/**/0"),
           entry("x = f32[] all-to-all(), replica_groups=[1,2]\n<=\n[2] y = f32[] abs(x)"),
           entry("x = f32[2,2] iota() y = f32[2,2] {0,1} iota()"),
           entry("b = b(f32[2]) parameter(0) c = f32[2] custom-call(b, b(f32[2]) b)"),
       }) {
    EXPECT_EQ(write(*read(text)), text);
  }
}

TEST(HloText, FaultsAreNamedWithTheirPlace) {
  const std::string x = "x = f32[] parameter(0)\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "1:1: expected a computation, but the text ends here"},
      {"HloModule m\n", "1:12: expected a computation, but the text ends here"},
      {"e {\n" + x, "2:23: expected '}' to close 'e', but the text ends here"},
      {"e {}", "1:1: a computation needs at least one instruction"},
      {entry(x) + "}", "5:1: expected a computation"},
      {entry(x) + "/* c", "5:1: this comment is never closed"},
      {entry(x) + "ENTRY f {" + x + "}", "5:1: a second ENTRY; the first is 'e'"},
      {entry(x) + "e {" + x + "}", "5:1: computation 'e' is defined twice"},
      {entry(x + "x = f32[] abs(x)"), "3:1: 'x' is defined twice in 'e'"},
      {entry(x + "y = f32[] abs(y)"), "3:15: no instruction 'y' is defined before this"},
      {entry(x + "y = f32[] abs(s32[] x)"), "3:21: 'x' is defined as f32[], not s32[]"},
      {entry(x + "y = f32[] abs(x"), "4:1: expected ',' or ')'"},
      {entry(x + "y = f32[] abs(abs(z))"), "3:19: no instruction 'z' is defined before this"},
      {entry(x + "y = f32[] abs(f32[])"), "3:15: expected a name after this shape"},
      {entry(x + "y = reshape(x)"), "3:5: expected a shape, since that of reshape cannot be"},
      {entry(x + "y = get-tuple-element(x), index=0"), "3:5: cannot infer the shape"},
      {"y = f32[] abs(x)", "1:15: an operand of a lone instruction needs its shape"},
      {x + x, "2:1: expected the end of the text"},
      {entry(x + "y = f32[] call(x), to_apply=e"), "3:29: no computation 'e' is defined before"},
      {entry(x + "y = f32[] call(x), to_apply={z = abs(x)}"), "3:38: no instruction 'x'"},
      {entry(x + "y = f32[] abs(x), control-predecessors={z}"), "3:41: no instruction 'z'"},
      {entry(x + "y = f32[] abs(x), a={(}"), "3:22: this '(' is closed by '}'"},
      {entry(x + "y = f32[] abs(x), a=\"b"), "3:21: this string is never closed"},
      {entry(x + "y = f32[] abs(x), a=1, a=2"), "3:24: attribute 'a' is given twice"},
      {entry(x + "y = f32[] abs(x), a=1 b=2"), "3:23: an attribute needs a ',' before it"},
      {entry(x + "y = f32[] abs(x), a="), "4:1: expected a value for 'a'"},
      {entry("ROOT " + x + "ROOT y = f32[] abs(x)"), "3:1: a second ROOT; the first is 'x'"},
      {entry(x + "y = f32[] parameter(0)"), "3:21: parameter 0 is defined twice"},
      {entry("x = f32[] parameter(1)"), "2:21: parameter 0 is missing"},
      {entry("x = f32[2,2]{0} parameter(0)"), "2:13: the layout must list each"},
      {entry("x = f32[99999999999999999999] parameter(0)"), "2:9: this number is too large"},
      {entry("x = " + std::string(100000, '(')), "2:106: tuples nest more than 100 deep"},
      {entry("x = f32[] constant" + std::string(100000, '(')), "2:119: brackets nest more"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(refusal(text).substr(0, 6 + expected.size()), "m.hlo:" + expected);
  }
}

TEST(HloText, AComputationThatIsCutShortIsRefused) {
  const std::string text = corners();
  for (std::size_t size = text.find("ENTRY main") + 1; size <= text.rfind('}'); ++size) {
    EXPECT_NE(refusal(text.substr(0, size)), "accepted") << size;
  }
}

TEST(HloText, ValuesAreDecodedAndPrinted) {
  struct Case {
    std::string key, text, decoded, printed;
  };
  const std::vector<Case> cases = {
      {"dimensions", "{0, /*c*/ 2}", "[0, 2]", "{0,2}"},
      {"direction", "LT", R"("LT")", "LT"},
      {"is_stable", "true", "True", "true"},
      {"epsilon", "0.5", "0.5", "0.5"},
      {"padding", "-1_2x0_0", R"("-1_2x0_0")", "-1_2x0_0"},
      {"sharding", "{}", R"("{}")", "{}"},
      {"operand_precision", "{high,default}", R"(["high", "default"])", "{high,default}"},
      {"slice", "{[0:4], [1:9:2]}", "[[0, 4, 1], [1, 9, 2]]", "{[0:4], [1:9:2]}"},
      {"custom_call_target", R"("\x61\303\251")", R"("aé")", R"("a\303\251")"},
      {"backend_config", R"("}\n")", R"("}\n")", R"("}\n")"},
      {"replica_groups", "[2,2]<=[2,2]T(1,0)", "[[0, 2], [1, 3]]", "{{0,2},{1,3}}"},
      {"replica_groups", "mesh['a'=2,'b'=2] {'b','a'}", "[[0, 2, 1, 3]]", "{{0,2,1,3}}"},
      {"replica_groups", R"(mesh["a"=2,'b'=2] {'0'})", "[[0, 2], [1, 3]]", "{{0,2},{1,3}}"},
      {"replica_groups", "mesh['a'=4], device_ids=(3,1,0,2) {'a':(1)2}", "[[3, 0], [1, 2]]",
       "{{3,0},{1,2}}"},
  };
  for (const Case& one : cases) {
    const Datum value = decode_value(syntax_of(one.key), one.text);
    EXPECT_EQ(repr(nullptr, value), one.decoded);
    std::string printed;
    print_value(printed, one.key, value);
    EXPECT_EQ(printed, one.printed);
  }
  for (const char* text : {"[2,2]<=[3]", "[9999999,9999999]<=[1]", "mesh['a'=2] {'a','a'}", "x"}) {
    EXPECT_TRUE(decode_value(Syntax::ReplicaGroups, text).is_unknown()) << text;
  }
}

TEST(HloText, ARulesTextCannotEscapeItsAttribute) {
  std::string printed;
  print_value(printed, "kind", "a, b=}");
  EXPECT_EQ(printed, R"("a, b=}")");
  EXPECT_THROW(print_value(printed, "metadata", "{}, sharding={}"), Error);
}

TEST(HloText, LiteralsAreConstantsOnlyIfATensorHoldsThemExactly) {
  const auto reprinted = [](const std::string& shape, const std::string& literal) {
    const auto graph = read(entry("x = " + shape + " constant(" + literal + ")"));
    const auto tensor = graph->constant(graph->operand(graph->result(graph->main_region()), 0));
    std::string text;
    if (tensor) print_literal(text, *tensor);
    return text;
  };
  EXPECT_EQ(reprinted("f32[5]", "{0.1, -0, -0.0, -inf, 1e-45}"), "{0.1, 0, -0.0, -inf, 1e-45}");
  EXPECT_EQ(reprinted("u64[]", "18446744073709551615"), "18446744073709551615");
  EXPECT_EQ(reprinted("pred[2,1]", "{ /*i0=0*/ {1}, {false} }"), "{{true}, {false}}");
  EXPECT_EQ(reprinted("f32[2]", "{...}"), "");
  EXPECT_EQ(reprinted("f32[]", "nan(0x1)"), "");
  EXPECT_THROW(reprinted("s32[3]", "{1, 2}"), Error);
}

TEST(HloText, ShapesAndOpcodesSurviveTheirTranslation) {
  for (const std::string text : {"s4[3]{0:T(8)E(4)}", "(pred[<=2,?]{0,1}, (), b(u8[]{:S(2)}))"}) {
    Scanner scanner(text);
    EXPECT_EQ(shape_text(read_shape(scanner)), text);
  }
  EXPECT_EQ(op_of("all-to-all").str(), "AllToAll");
  EXPECT_EQ(op_of("exponential").str(), "Exp");
  for (const char* opcode : {"atan2", "topk", "sine-start", "conv-2d"}) {
    EXPECT_EQ(opcode_of(op_of(opcode)), opcode);
  }
}

}  // namespace
}  // namespace regraft::hlo
