#include "tools/refute/counterexample.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <span>

#include "regraft/tensor_math.h"
#include "tools/text.h"

namespace regraft::refute {
namespace {

using tools::append;
using Role = Sketch::Node::Kind;

std::string literal(const Datum& datum);

Datum nested(std::span<const Datum> numbers, std::span<const std::int64_t> shape) {
  if (shape.empty()) return numbers.front();
  List rows;
  const std::size_t length = numbers.size() / shape.front();
  for (std::size_t at = 0; at < numbers.size(); at += length) {
    rows.push_back(nested(numbers.subspan(at, length), shape.subspan(1)));
  }
  return rows;
}

std::string tensor_literal(const Tensor& tensor, std::string_view function) {
  const std::string_view dtype = to_string(tensor.dtype());
  const std::string shape = literal(Datum::list_of(tensor.shape()));
  const List numbers = flat_elements(tensor);
  if (numbers.empty()) return fmt::format("{}(full({}, 0), {})", function, shape, dtype);
  std::string text = literal(nested(numbers, tensor.shape()));
  if (tensor.dtype() == DType::U64 && std::ranges::min(tensor.ints()) < 0) {
    text = fmt::format("reshape(cast(cast({}, i64), u64), {})",
                       literal(Datum::list_of(tensor.ints())), shape);
  }
  return fmt::format("{}({}, {})", function, text, dtype);
}

std::string literal(const Datum& datum) {
  if (datum.is(Datum::Kind::Tensor)) return tensor_literal(datum.as_tensor(), "cast");
  if (datum.is(Datum::Kind::Float) && !std::isfinite(datum.as_float())) {
    return fmt::format("float(\"{}\")", datum.as_float());
  }
  if (datum == Datum(INT64_MIN)) return fmt::format("{} - 1", INT64_MIN + 1);
  if (!datum.is(Datum::Kind::List)) return repr(nullptr, datum);
  std::vector<std::string> parts;
  for (const Datum& element : datum.as_list()) parts.push_back(literal(element));
  return fmt::format("[{}]", fmt::join(parts, ", "));
}

/// The clauses that build a sketch.
class Spelling {
 public:
  explicit Spelling(const Sketch& sketch) : sketch_(sketch) {
    std::size_t count = 0;
    for (const Sketch::Node& node : sketch.nodes) {
      names_.push_back(node.kind == Role::Input ? node.name : fmt::format("v{}", count++));
    }
  }

  std::string clauses() const {
    std::string inputs;
    std::string lets;
    if (sketch_.opset) append(inputs, "  opset  {}\n", *sketch_.opset);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const Sketch::Node& node = sketch_.nodes[i];
      if (node.kind == Role::Input) {
        append(inputs, "  input  {} = {}\n", names_[i], to_string(node.stated[0]));
      } else {
        append(lets, "  let    {} = {}\n", names_[i],
               node.data ? tensor_literal(*node.data, "constant") : call(node));
      }
    }
    std::vector<std::string> outputs;
    for (const Sketch::Value output : sketch_.outputs) outputs.push_back(name(output));
    const std::string given = fmt::to_string(fmt::join(outputs, ", "));
    return fmt::format("{}{}  given  {}\n", inputs, lets,
                       outputs.size() == 1 ? given : '[' + given + ']');
  }

 private:
  std::string name(Sketch::Value value) const {
    if (sketch_.nodes[value.node].actual.size() == 1) return names_[value.node];
    return fmt::format("{}[{}]", names_[value.node], value.output);
  }

  std::string call(const Sketch::Node& node) const {
    std::vector<std::string> arguments;
    for (const auto& operand : node.operands)
      arguments.push_back(operand ? name(*operand) : "None");
    for (const auto& [key, value] : node.attributes) {
      arguments.push_back(fmt::format("{}={}", key.str(), literal(value)));
    }
    if (node.stated.size() > 1) {
      // These only say how many outputs there are.
      List types;
      for (const Type type : node.actual) types.emplace_back(Type::unranked(type.dtype()));
      arguments.push_back("@type=" + literal(types));
    } else if (!node.stated.empty() && !node.stated[0].is_unknown()) {
      arguments.push_back("@type=" + to_string(node.stated[0]));
    }
    return fmt::format("{}({})", node.op.str(), fmt::join(arguments, ", "));
  }

  const Sketch& sketch_;
  std::vector<std::string> names_;
};

bool has_computation(const Sketch::Node& node) {
  return std::ranges::any_of(node.attributes, [](const Attribute& attribute) {
    return attribute.value.is(Datum::Kind::Function);
  });
}

void note_input(const Sketch::Node& input, std::vector<std::string>& notes) {
  const Type type = input.actual[0];
  const auto note = [&](std::string_view what) {
    notes.push_back(fmt::format("{} {}", input.name, what));
  };
  if (input.stated[0] != type) note("is dynamic, and is fed as " + to_string(type));
  if (type.dtype() != DType::F32 && !input.data)
    note(fmt::format("is {}", to_string(type.dtype())));
  std::set<std::int64_t> sizes;
  bool has_equal_dims = false;
  for (const Dim dim : type.dims()) has_equal_dims |= !sizes.insert(dim.size()).second && dim != 1;
  if (sizes.contains(0)) {
    note("is empty");
  } else if (has_equal_dims) {
    note("has equal dims");
  }
}

}  // namespace

std::string test_block(const Search& search, const Trial& trial, const Attributes& settings) {
  const std::string& rule = search.rule().name;
  if (trial.test != nullptr) return fmt::format("{}\n", trial.test->span.text());
  std::string given;
  for (const auto& [name, value] : settings) {
    tools::append(given, "  set    {} = {}\n", name.str(), literal(value));
  }
  if (!trial.file.empty()) {
    tools::append(given, "  given file {}\n", literal(trial.file));
  } else if (std::ranges::any_of(trial.sketch.nodes, has_computation)) {
    // An expression cannot spell a computation, and only HLO, whose files are text, has them.
    tools::append(given, "  given text \"\"\"\n{}  \"\"\"\n",
                  tools::indented(trial.before, "    "));
  } else {
    given += Spelling(trial.sketch).clauses();
  }
  return fmt::format(
      "test \"{0} keeps the results\" {{\n{1}  run    once({0})\n  expect unchanged\n}}\n", rule,
      given);
}

std::vector<std::string> peculiarities(const Search& search, const Trial& trial) {
  const Sketch& sketch = trial.sketch;
  std::vector<std::string> notes;
  if (trial.test != nullptr) {
    notes.push_back(fmt::format("it is the test at {}", trial.test->span.place()));
  }
  for (const Decision& decision : trial.choices) {
    if (decision.topic.role.str() == "opset" && decision.draws.back() > 0) {
      notes.push_back(fmt::format("the opset is {}", sketch.opset.value_or(0)));
    }
  }
  for (const Sketch::Node& node : sketch.nodes) {
    if (node.kind == Role::Input) note_input(node, notes);
    for (const auto& [name, value] : node.attributes) {
      if (search.words().attributes.contains(name) || name.str().starts_with('_') ||
          value.is(Datum::Kind::Function)) {
        continue;
      }
      notes.push_back(fmt::format("{} has {}={}, which the rule does not name", node.op.str(),
                                  name.str(), literal(value)));
    }
    for (const auto& operand : node.operands) {
      if (operand && std::ranges::count(sketch.outputs, *operand) > 0) {
        notes.push_back(
            fmt::format("the result of {} has another user", sketch.nodes[operand->node].op.str()));
      }
    }
  }
  return notes;
}

}  // namespace regraft::refute
