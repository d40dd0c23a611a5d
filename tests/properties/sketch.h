// Random graphs that every dialect can spell. Whatever is random here is drawn from RapidCheck,
// so it must be called within a property, and a failure shrinks.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck.h>

#include <algorithm>
#include <string>
#include <vector>

#include "regraft/regraft.h"

namespace regraft::properties {

inline std::size_t below(std::size_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, end));
}

template <class T>
T one_of(const std::vector<T>& choices) {
  return choices[below(choices.size())];
}

enum class Op { Input, Constant, Neg, Leaky, Add, Sub, Many, Pair, Branch };

/// One output of a step.
struct Port {
  std::size_t step = 0;
  std::size_t output = 0;

  friend bool operator==(Port, Port) = default;
};

struct Step {
  Op op = Op::Input;
  std::vector<Port> operands;
  /// A constant's value, or a leaky ReLU's alpha, which is absent if this is 0.
  std::size_t number = 0;
  /// Control inputs, in the dialects that have them.
  std::vector<std::size_t> after;
};

/// Step `i` is the node "n`i`". All values are f32 scalars. `Many` has any number of operands,
/// `Pair` has two outputs, and `Branch` reads its operands from within two subgraphs.
struct Sketch {
  std::vector<Step> steps;
  std::vector<Port> outputs;
};

inline Sketch random_sketch(const std::vector<Op>& ops) {
  Sketch sketch{.steps = {{}, {}}};
  std::vector<Port> ports{{0}, {1}};
  const auto recent_port = [&] {
    return ports[ports.size() - 1 - std::min(below(ports.size()), below(ports.size()))];
  };
  for (std::size_t left = 2 + below(12); left > 0; --left) {
    const std::size_t index = sketch.steps.size();
    Step step{.op = one_of(ops), .number = below(3)};
    std::size_t arity = step.op == Op::Neg || step.op == Op::Leaky ? 1 : 2;
    if (step.op == Op::Constant) arity = 0;
    if (step.op == Op::Many) arity = 1 + below(4);
    while (step.operands.size() < arity) step.operands.push_back(recent_port());
    if (below(6) == 5) step.after.push_back(below(index));
    ports.push_back({index, 0});
    if (step.op == Op::Pair) ports.push_back({index, 1});
    sketch.steps.push_back(std::move(step));
  }
  sketch.outputs = {ports.back()};
  if (const Port other = recent_port(); other != ports.back()) sketch.outputs.push_back(other);
  return sketch;
}

template <class Item, class Spell>
std::string joined(const std::vector<Item>& items, Spell spell) {
  std::vector<std::string> texts(items.size());
  std::transform(items.begin(), items.end(), texts.begin(), spell);
  return fmt::format("{}", fmt::join(texts, ", "));
}

inline std::string port_name(Port port) {
  return fmt::format("n{}{}", port.step, port.output == 0 ? "" : "_1");
}

inline std::string onnx_call(const Step& step, std::size_t i) {
  const std::string operands = joined(step.operands, port_name);
  switch (step.op) {
    case Op::Constant: return fmt::format("Constant<value = float {{{}}}>()", step.number);
    case Op::Neg: return fmt::format("Neg({})", operands);
    case Op::Add: return fmt::format("Add({})", operands);
    case Op::Sub: return fmt::format("Sub({})", operands);
    case Op::Many: return fmt::format("my.Many({})", operands);
    case Op::Pair: return fmt::format("my.Pair({})", operands);
    case Op::Leaky:
      if (step.number == 0) return fmt::format("LeakyRelu({})", operands);
      return fmt::format("LeakyRelu<alpha = {}.0>({})", step.number, operands);
    default:
      return fmt::format(
          "If<then_branch = t{0} () => (float a{0}) {{ m{0} = Neg({1})  a{0} = Neg(m{0}) }}, "
          "else_branch = e{0} () => (float b{0}) {{ b{0} = Add({1}, {2}) }}>(p)",
          i, port_name(step.operands[0]), port_name(step.operands[1]));
  }
}

inline std::string onnx_text(const Sketch& sketch) {
  std::string text = fmt::format(
      "<ir_version: 10, opset_import: [\"\": 21, \"my\": 1]>\n"
      "g (float n0, float n1, bool p) => ({}) {{\n",
      joined(sketch.outputs, [](Port port) { return "float " + port_name(port); }));
  for (std::size_t i = 2; i < sketch.steps.size(); ++i) {
    const Step& step = sketch.steps[i];
    const std::string second = step.op == Op::Pair ? ", " + port_name({i, 1}) : "";
    text += fmt::format("  n{}{} = {}\n", i, second, onnx_call(step, i));
  }
  return text + "}\n";
}

inline std::string hlo_call(const Step& step, std::size_t i) {
  const std::string operands = joined(step.operands, port_name);
  switch (step.op) {
    case Op::Input: return fmt::format("parameter({})", i);
    case Op::Constant: return fmt::format("constant({})", step.number);
    case Op::Neg: return fmt::format("negate({}), metadata={{op_name=\"a, {{b\"}}", operands);
    case Op::Add: return fmt::format("add({})", operands);
    case Op::Sub: return fmt::format("subtract({})", operands);
    case Op::Branch: return fmt::format("call({}), to_apply=f", operands);
    default: return fmt::format("custom-call({}), custom_call_target=\"many\"", operands);
  }
}

inline std::string hlo_text(const Sketch& sketch) {
  std::string text =
      "HloModule m\nf {\n  a = f32[] parameter(0)\n  b = f32[] parameter(1)\n"
      "  m = f32[] negate(a)\n  ROOT r = f32[] add(m, b)\n}\nENTRY main {\n";
  for (std::size_t i = 0; i < sketch.steps.size(); ++i) {
    text += fmt::format("  n{} = f32[] {}", i, hlo_call(sketch.steps[i], i));
    for (const std::size_t source : sketch.steps[i].after) {
      text += fmt::format(", control-predecessors={{n{}}}", source);
    }
    text += '\n';
  }
  return text + fmt::format("  ROOT t = ({}) tuple({})\n}}\n",
                            joined(sketch.outputs, [](Port) { return "f32[]"; }),
                            joined(sketch.outputs, port_name));
}

inline std::string tf_op(const Step& step) {
  const auto attribute = [](std::string_view key, std::string_view value) {
    return fmt::format(" attr {{ key: '{}' value {{ {} }} }}", key, value);
  };
  const std::string type = attribute("T", "type: DT_FLOAT");
  const std::string dtype = attribute("dtype", "type: DT_FLOAT");
  switch (step.op) {
    case Op::Input: return "op: 'Placeholder'" + dtype + attribute("shape", "shape {}");
    case Op::Constant:
      return "op: 'Const'" + dtype +
             attribute("value", fmt::format("tensor {{ dtype: DT_FLOAT tensor_shape {{}} "
                                            "float_val: {} }}",
                                            step.number));
    case Op::Neg: return "op: 'Neg' device: '/cpu:1'" + type;
    case Op::Add: return "op: 'AddV2'" + type;
    case Op::Sub: return "op: 'Sub'" + type;
    case Op::Branch: return "op: 'f'";
    case Op::Pair: return "op: 'IdentityN'" + attribute("T", "list { type: [DT_FLOAT, DT_FLOAT] }");
    default:
      return "op: 'AddN'" + type + attribute("N", fmt::format("i: {}", step.operands.size()));
  }
}

inline std::string tf_text(const Sketch& sketch) {
  std::string text;
  for (std::size_t i = 0; i < sketch.steps.size(); ++i) {
    const Step& step = sketch.steps[i];
    text += fmt::format("node {{ name: 'n{}' {}", i, tf_op(step));
    for (const Port port : step.operands) {
      text += fmt::format(" input: 'n{}:{}'", port.step, port.output);
    }
    for (const std::size_t source : step.after) text += fmt::format(" input: '^n{}'", source);
    text += " }\n";
  }
  return text + R"(library { function {
    signature { name: 'f' input_arg { name: 'a' type: DT_FLOAT }
                input_arg { name: 'b' type: DT_FLOAT } output_arg { name: 'r' type: DT_FLOAT } }
    node_def { name: 'm' op: 'Neg' input: 'a' attr { key: 'T' value { type: DT_FLOAT } } }
    node_def { name: 's' op: 'AddV2' input: ['m:y:0', 'b']
               attr { key: 'T' value { type: DT_FLOAT } } }
    ret { key: 'r' value: 's:z:0' } } })";
}

/// What the properties need to know of a dialect.
struct Spelling {
  std::string dialect;
  std::string text_format;
  std::vector<std::string> written_formats;
  std::string (*spell)(const Sketch&);
  std::vector<Op> ops;
  /// The ops that stand for Neg, Add and Sub.
  std::string neg;
  std::string add;
  std::string sub;
};

inline const std::vector<Spelling>& spellings() {
  using enum Op;
  static const std::vector<Spelling> kAll{
      {"onnx",
       "onnxtxt",
       {"onnx"},
       onnx_text,
       {Neg, Add, Sub, Constant, Many, Pair, Branch},
       "Neg",
       "Add",
       "Sub"},
      {"hlo",
       "hlo",
       {"hlo"},
       hlo_text,
       {Neg, Add, Sub, Constant, Many, Branch},
       "Negate",
       "Add",
       "Subtract"},
      {"tf",
       "pbtxt",
       {"pb", "pbtxt"},
       tf_text,
       {Neg, Add, Sub, Constant, Many, Pair, Branch},
       "Neg",
       "AddV2",
       "Sub"},
  };
  return kAll;
}

inline Model to_model(const Spelling& spelling, const Sketch& sketch) {
  const std::string text = spelling.spell(sketch);
  RC_LOG() << text << '\n';
  return Model::from_bytes(text, {.format = spelling.text_format});
}

}  // namespace regraft::properties
