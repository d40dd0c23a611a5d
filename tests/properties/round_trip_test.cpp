// Reading what was written gives the same graph, in each format.
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "api/access.h"
#include "regraft/graph.h"
#include "regraft/plugin.h"
#include "regraft/tensor_elements.h"
#include "tests/properties/random_rules.h"

namespace regraft::properties {
namespace {

/// Describes each node by all that it computes from, whatever the order and the inner names.
class Describer {
 public:
  explicit Describer(const Graph& graph) : graph_(graph) {}

  std::multiset<std::string> lines() {
    std::multiset<std::string> all;
    for (const RegionId region : graph_.regions()) {
      for (const NodeId node : graph_.nodes(region)) all.insert(describe(node));
      // A GraphDef's outputs are guessed anew on reading.
      if (graph_.has_implicit_outputs(region)) continue;
      all.insert(describe(graph_.result(region)));
    }
    return all;
  }

 private:
  const std::string& describe(NodeId node) {
    std::string& text = known_[node];
    if (!text.empty()) return text;
    text = fmt::format("{} on '{}'", head(node), graph_.device(node).str());
    for (const UseId use : graph_.operands(node)) {
      ValueId value = graph_.value(use);
      while (graph_.is_result(node) && graph_.op(graph_.producer(value)) == graph_.identity_op() &&
             graph_.dialect_name() == "onnx" && graph_.operand(graph_.producer(value), 0)) {
        value = graph_.operand(graph_.producer(value), 0);
      }
      text += fmt::format(" {}:{}", digest(graph_.producer(value)), graph_.position(value));
    }
    std::multiset<std::string> unordered;
    for (const ControlId edge : graph_.control_inputs(node)) {
      unordered.insert("^" + digest(graph_.source(edge)));
    }
    for (const Call& call : graph_.calls(node)) {
      unordered.insert(
          fmt::format("{}={}", call.attribute.str(), digest(graph_.result(call.region))));
    }
    return text += fmt::format(" {}", fmt::join(unordered, " "));
  }

  std::string head(NodeId node) const {
    if (graph_.is_result(node)) return "return";
    if (graph_.is_parameter(node)) {
      const std::span<const NodeId> all = graph_.parameters(graph_.region(node));
      return fmt::format("parameter {}", std::ranges::find(all, node) - all.begin());
    }
    if (const auto tensor = graph_.constant(graph_.output(node))) return repr(&graph_, *tensor);
    std::set<std::string> attributes;
    for (const auto& [name, value] : graph_.attributes(node)) {
      if (value.is(Datum::Kind::Region)) continue;
      attributes.insert(fmt::format("{}={}", name.str(), repr(&graph_, value)));
    }
    return fmt::format("{}({})", graph_.op(node).str(), fmt::join(attributes, ", "));
  }

  std::string digest(NodeId node) {
    return fmt::format("{:08x}", std::hash<std::string>()(describe(node)) & UINT32_MAX);
  }

  const Graph& graph_;
  std::map<NodeId, std::string> known_;
};

/// The names by which callers feed and fetch an ONNX model.
std::vector<std::string> signature(const Graph& graph) {
  std::vector<std::string> names;
  for (const NodeId node : graph.parameters(graph.main_region()))
    names.push_back(graph.label(node));
  for (const UseId use : graph.operands(graph.result(graph.main_region()))) {
    names.push_back(graph.label(graph.value(use)));
  }
  return names;
}

std::vector<std::string> only_in(const std::multiset<std::string>& a,
                                 const std::multiset<std::string>& b) {
  std::vector<std::string> lines;
  std::ranges::set_difference(a, b, std::back_inserter(lines));
  return lines;
}

void check_round_trip(const Spelling& spelling, const Model& model) {
  const std::multiset<std::string> original = Describer(api::Access::graph(model)).lines();
  for (const std::string& format : spelling.written_formats) {
    const std::string bytes = model.to_bytes(format);
    const Model copy = Model::from_bytes(bytes, {.format = format});
    const std::multiset<std::string> reread = Describer(api::Access::graph(copy)).lines();
    RC_ASSERT(only_in(original, reread) == std::vector<std::string>());
    // The writer may need a node to carry an output's name, or in ONNX its stated shape.
    for (const std::string& added : only_in(reread, original)) {
      RC_ASSERT(spelling.dialect != "hlo");
      RC_ASSERT(added.starts_with("Identity"));
    }
    RC_ASSERT(copy.to_bytes(format) == bytes);
  }
}

RC_GTEST_PROP(RoundTrip, KeepsARewrittenGraph, ()) {
  const Spelling spelling = one_of(spellings());
  Model model = to_model(spelling, random_sketch(spelling.ops));
  check_round_trip(spelling, model);
  const std::vector<std::string> names = signature(api::Access::graph(model));
  const Rules rules = random_rules(spelling);
  try {
    model.apply(rules);
  } catch (const Error& error) {
    // The applications before it stand, and must be written as well as any others.
    RC_LOG() << error.what() << '\n';
  }
  check_round_trip(spelling, model);
  if (spelling.dialect != "onnx") return;
  const Model copy = Model::from_bytes(model.to_bytes("onnx"), {.format = "onnx"});
  RC_ASSERT(signature(api::Access::graph(copy)) == names);
}

/// Runs `edit` as one application, at the last node of the main graph.
void edit_model(Model& model, const std::function<void(Rewriter&)>& edit) {
  Graph& graph = api::Access::graph(model);
  Registry registry;
  registry.pass("edit()", "", [&](Pass& pass) {
    RC_ASSERT(pass.apply(graph.nodes(graph.main_region()).to_vector().back(), edit));
  });
  Program program;
  program.dialect = graph.dialect_name();
  program.main = {.kind = Strategy::Kind::Builtin, .builtin = registry.find("edit")};
  run(program, program.main, graph);
}

/// Of any bits, but for those of NaNs, which text cannot tell apart.
Tensor random_tensor() {
  using enum DType;
  const DType dtype =
      one_of<DType>({F32, F64, F16, BF16, Bool, I8, I16, I32, I64, U8, U16, U32, U64});
  Tensor::Shape shape(below(4));
  for (std::int64_t& size : shape) size = static_cast<std::int64_t>(below(4));
  std::string bytes(element::byte_count(dtype, element_count(shape)), '\0');
  for (char& byte : bytes) byte = static_cast<char>(below(dtype == Bool ? 2 : 256));
  Tensor tensor = Tensor::from_bytes(dtype, shape, bytes);
  if (!is_float(dtype)) return tensor;
  std::vector<double> numbers = tensor.doubles();
  std::ranges::replace_if(
      numbers, [](double number) { return std::isnan(number); }, -HUGE_VAL);
  return Tensor::from_doubles(dtype, shape, numbers);
}

RC_GTEST_PROP(RoundTrip, KeepsEveryBitOfANewConstant, ()) {
  const Spelling spelling = one_of(spellings());
  Model model = to_model(spelling, {.steps = {{}, {}, {Op::Neg, {{0}}}}, .outputs = {{2}}});
  const Tensor tensor = random_tensor();
  edit_model(model, [&](Rewriter& rewriter) {
    rewriter.keep(rewriter.graph().producer(rewriter.constant(tensor)));
  });
  for (const std::string& format : spelling.written_formats) {
    const Model copy = Model::from_bytes(model.to_bytes(format), {.format = format});
    const Graph& graph = api::Access::graph(copy);
    RC_ASSERT(std::ranges::any_of(graph.nodes(graph.main_region()), [&](NodeId node) {
      return graph.constant(graph.output(node)) == tensor;
    }));
  }
}

/// Made of what means something in one format or another.
std::string random_text() {
  std::string text;
  for (std::size_t left = 1 + below(6); left > 0; --left) {
    text +=
        one_of<std::string>({"a", "n0", "\"", "'", "\\", "\n", "\r", " ", "{", "}", "(", ",",
                             "=", ":",  "^",  "%", "#",  "/*", "//", "é", "1", ".", "-", "ROOT"});
  }
  return text;
}

RC_GTEST_PROP(RoundTrip, KeepsTextAsText, ()) {
  const Spelling spelling = one_of(spellings());
  const Sketch sketch{.steps = {{}, {}, {Op::Many, {{0}}}, {Op::Neg, {{2}}}}, .outputs = {{3}}};
  Model model = to_model(spelling, sketch);
  const Symbol attribute(spelling.dialect == "hlo" ? "custom_call_target" : "_note");
  const std::string name = random_text();
  const std::string text = random_text();
  RC_LOG() << name << '\n' << text << '\n';
  edit_model(model, [&](Rewriter& rewriter) {
    for (const NodeId node : rewriter.graph().nodes(rewriter.graph().main_region())) {
      if (rewriter.graph().label(node) != "n2") continue;
      rewriter.set_name(node, name);
      rewriter.set_attribute(node, attribute, text);
    }
  });
  check_round_trip(spelling, model);
}

}  // namespace
}  // namespace regraft::properties
