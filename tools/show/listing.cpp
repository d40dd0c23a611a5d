#include "tools/show/listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "api/plain_data.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "engine/support/source.h"
#include "ops/onnx/dims/formula.h"
#include "regraft/operators.h"
#include "tools/diff/comparison.h"
#include "tools/show/variables.h"
#include "tools/text.h"

namespace regraft::tools {
namespace {

using Kind = Datum::Kind;

constexpr std::size_t kLongestDatum = 120;

std::string joined(const std::vector<std::string>& parts) {
  return fmt::to_string(fmt::join(parts, ", "));
}

/// An op that the dialect's table lacks needs no declaration if it is quoted.
std::string spell_op(std::string_view op, bool is_declared) {
  const std::size_t split = op.find("::");
  const std::string_view domain = split == std::string_view::npos ? "" : op.substr(0, split);
  const std::string_view name = split == std::string_view::npos ? op : op.substr(split + 2);
  const char initial = is_word(name) ? name[name.size() > 1 && name[0] == '_' ? 1 : 0] : '\0';
  std::string dotless(domain);
  std::ranges::replace(dotless, '.', '_');
  if (initial >= 'A' && initial <= 'Z' && (domain.empty() ? is_declared : is_word(dotless))) {
    return std::string(op);
  }
  return fmt::format("{}::{}", repr(nullptr, domain), repr(nullptr, name));
}

/// Whether a pattern can state this attribute as a literal.
bool is_literal(const Datum& datum) {
  if (datum.is(Kind::List)) return std::ranges::all_of(datum.as_list(), is_literal);
  if (datum.is(Kind::Float)) return std::isfinite(datum.as_float());
  if (datum.is(Kind::DType)) return find_dtype(to_string(datum.as_dtype())).has_value();
  return datum.is_number() || datum.is(Kind::String);
}

/// These tell of one node's history, so a pattern that named them would match no other.
bool is_history(const Graph& graph, Symbol attribute) {
  const std::string_view name = attribute.str();
  return graph.is_bookkeeping(attribute) || name == "_output_shapes" || name == "_class";
}

std::optional<Tensor> constant_of(const Graph& graph, NodeId node) {
  if (graph.outputs(node).size() != 1 || !graph.operands(node).empty()) return std::nullopt;
  return graph.constant(graph.output(node));
}

Type without_formulas(Type type) {
  if (type.has_rank()) {
    std::vector<Dim> dims(type.dims().begin(), type.dims().end());
    for (Dim& dim : dims) {
      if (dim.is_named() && dim.name().str().starts_with(onnx::kFormulaMark)) dim = Dim();
    }
    return Type::tensor(type.dtype(), dims, type.layout());
  }
  if (type.container_name().empty()) return type;
  std::vector<Type> elements(type.elements().size());
  std::ranges::transform(type.elements(), elements.begin(), without_formulas);
  return Type::container(type.container_name(), elements);
}

}  // namespace

std::string shown_type(const Graph& graph, ValueId value) {
  return to_string(without_formulas(graph.type(value)));
}

std::string abridged(const Graph& graph, const Datum& datum) {
  if (datum.is(Kind::Tensor)) {
    const Tensor tensor = datum.as_tensor();
    if (!api::is_small(tensor)) return printable(to_string(tensor.type()));
    std::string numbers = repr(&graph, api::plain(graph, datum));
    // A u64 that no int can hold comes as a string of digits.
    std::erase(numbers, '"');
    return fmt::format("constant({}, {})", numbers, to_string(tensor.dtype()));
  }
  return printable(shortened(repr(&graph, datum), kLongestDatum));
}

Listing::Listing(const Graph& graph, Style style) : graph_(graph), style_(style) { name_values(); }

void Listing::name_values() {
  if (style_ == Style::Pattern) {
    names_ = variable_names(graph_);
    return;
  }
  names_.resize(graph_.value_limit());
  std::size_t numbered = 0;
  for (const RegionId region : graph_.regions()) {
    for (const NodeId node : graph_.nodes(region)) {
      const bool keeps_name = style_ == Style::Faithful || graph_.is_parameter(node);
      if (!keeps_name && is_inlined(node)) continue;
      for (const ValueId value : graph_.outputs(node)) {
        names_[value.index()] =
            keeps_name ? printable(graph_.label(value)) : fmt::format("v{}", ++numbered);
      }
    }
  }
}

std::optional<std::string> Listing::scalar(NodeId node) const {
  const std::optional<Tensor> tensor = constant_of(graph_, node);
  if (!tensor || !tensor->shape().empty() || !api::is_small(*tensor)) return std::nullopt;
  const Datum number = api::plain(graph_, *tensor);
  if (!number.is_number() || !is_literal(number)) return std::nullopt;
  return repr(&graph_, number);
}

bool Listing::is_inlined(NodeId node) const {
  return style_ != Style::Faithful && scalar(node) && !graph_.uses(graph_.output(node)).empty() &&
         graph_.control_inputs(node).empty() && graph_.control_uses(node).empty();
}

std::string Listing::operand(ValueId value) const {
  if (!value) return style_ == Style::Pattern ? "_?" : "None";
  const NodeId producer = graph_.producer(value);
  return is_inlined(producer) ? scalar(producer).value_or("") : names_[value.index()];
}

std::vector<std::string> Listing::operands(NodeId node) const {
  std::vector<std::string> texts;
  for (const UseId use : graph_.operands(node)) {
    const ValueId value = graph_.value(use);
    if (value || !graph_.is_result(node)) texts.push_back(operand(value));
  }
  return texts;
}

std::vector<std::string> Listing::keywords(NodeId node) const {
  std::vector<std::string> texts;
  if (graph_.is_hidden(node) || constant_of(graph_, node)) return texts;
  Attributes attributes = graph_.attributes(node);
  if (style_ == Style::Anonymous) {
    attributes = telling_attributes(graph_, node);
    std::ranges::sort(attributes, {}, [](const Attribute& entry) { return entry.name.str(); });
  }
  for (const auto& [name, value] : attributes) {
    const std::string key =
        is_word(name.str()) ? std::string(name.str()) : repr(nullptr, name.str());
    if (style_ != Style::Pattern) {
      texts.push_back(fmt::format("{}={}", key, abridged(graph_, value)));
    } else if (!is_history(graph_, name)) {
      std::string literal = is_literal(value) ? repr(&graph_, value) : "_";
      if (literal.size() > kLongestDatum || printable(literal) != literal) literal = "_";
      texts.push_back(fmt::format("{}={}", key, literal));
    }
  }
  if (const Symbol device = graph_.device(node); !device.empty()) {
    texts.push_back("@device=" + repr(nullptr, device.str()));
  }
  return texts;
}

std::string Listing::title(NodeId node) const {
  if (graph_.is_result(node)) return "return";
  if (const std::optional<Tensor> tensor = constant_of(graph_, node)) {
    return api::is_small(*tensor) ? abridged(graph_, *tensor) : "constant(_)";
  }
  if (graph_.is_hidden(node)) return "input";
  const Symbol op = graph_.op(node);
  return spell_op(op.str(), !GraphInternals(graph_).ops().versions(op).empty());
}

std::string Listing::call(NodeId node, std::vector<std::string> arguments) const {
  if (graph_.is_hidden(node) || constant_of(graph_, node)) return title(node);
  std::ranges::move(keywords(node), std::back_inserter(arguments));
  return fmt::format("{}({})", title(node), joined(arguments));
}

std::string Listing::remark(NodeId node) const {
  std::vector<std::string> parts;
  std::vector<std::string> types;
  for (const ValueId value : graph_.outputs(node)) {
    types.push_back(printable(shortened(shown_type(graph_, value), kLongestDatum)));
  }
  if (!types.empty()) parts.push_back(joined(types));

  const auto shown_as = [&](NodeId other) {
    const ValueId value = graph_.output(other);
    if (value) return names_[value.index()];
    return style_ == Style::Anonymous ? title(other) : printable(graph_.label(other));
  };
  if (style_ != Style::Anonymous && !graph_.is_result(node)) {
    const std::string label = printable(graph_.label(node));
    if (!graph_.output(node) || label != shown_as(node)) parts.push_back(label);
  }
  std::vector<std::string> earlier;
  for (const ControlId edge : graph_.control_inputs(node)) {
    earlier.push_back(shown_as(graph_.source(edge)));
  }
  if (!earlier.empty()) parts.push_back("after " + joined(earlier));
  if (style_ == Style::Pattern) {
    std::vector<std::string> functions;
    for (const Call& callee : graph_.calls(node)) {
      if (!graph_.owner(callee.region)) functions.push_back(printable(graph_.name(callee.region)));
    }
    if (!functions.empty()) parts.push_back("calls " + joined(functions));
  }
  return parts.empty() ? "" : fmt::format("  # {}", fmt::join(parts, "; "));
}

std::string Listing::line(NodeId node) const {
  if (graph_.is_result(node)) {
    return fmt::format("return {}{}", joined(operands(node)), remark(node));
  }
  std::vector<std::string> results;
  for (const ValueId value : graph_.outputs(node)) results.push_back(names_[value.index()]);
  return fmt::format("{}{}{}{}", joined(results), results.empty() ? "" : " = ",
                     call(node, operands(node)), remark(node));
}

std::string Listing::heading(RegionId region) const {
  if (region == graph_.main_region()) return "main graph";
  if (const NodeId owner = graph_.owner(region)) {
    const auto held = std::ranges::find(graph_.calls(owner), region, &Call::region);
    return fmt::format("{} of {}", printable(held->attribute.str()),
                       style_ == Style::Anonymous ? title(owner) : printable(graph_.label(owner)));
  }
  return "function " + printable(graph_.name(region));
}

std::string Listing::text(const Selection& selection) const {
  std::vector<RegionId> regions = graph_.regions();
  std::stable_partition(regions.begin(), regions.end(),
                        [&](RegionId region) { return region == graph_.main_region(); });
  std::string text;
  for (const RegionId region : regions) {
    std::string lines;
    for (const NodeId node : graph_.nodes(region)) {
      if (selection[node.index()] && !is_inlined(node)) append(lines, "{}\n", line(node));
    }
    const NodeId result = graph_.result(region);
    if (selection[result.index()]) append(lines, "{}\n", line(result));
    if (lines.empty()) continue;
    if (regions.size() > 1) append(text, "{}# {}\n", text.empty() ? "" : "\n", heading(region));
    text += lines;
  }
  return text;
}

std::string Listing::nest(NodeId node, const Selection& selection, Selection& unvisited,
                          std::size_t depth) const {
  constexpr std::size_t kDeepest = 20;
  unvisited[node.index()] = false;
  std::vector<std::string> arguments;
  for (const UseId use : graph_.operands(node)) {
    const ValueId value = graph_.value(use);
    const NodeId producer = value ? graph_.producer(value) : NodeId();
    std::string& argument = arguments.emplace_back(operand(value));
    if (!producer || !unvisited[producer.index()] || depth == kDeepest ||
        graph_.is_hidden(producer) || graph_.operands(producer).empty() ||
        graph_.region(producer) != graph_.region(node)) {
      continue;
    }
    // Another mention of this value must be tied to this one.
    const bool is_shared = std::ranges::any_of(graph_.uses(value), [&](UseId other) {
      return other != use && selection[graph_.user(other).index()];
    });
    std::string inner = nest(producer, selection, unvisited, depth + 1);
    if (graph_.position(value) > 0) append(inner, "[{}]", graph_.position(value));
    argument = is_shared ? fmt::format("{} as {}", inner, argument) : inner;
  }
  return call(node, std::move(arguments));
}

std::string Listing::pattern(NodeId root, const Selection& selection) const {
  if (constant_of(graph_, root)) return "constant(_)";
  Selection unvisited = selection;
  return nest(root, selection, unvisited, 0);
}

NodeId Listing::find(std::string_view name) const {
  NodeId by_value;
  NodeId by_variable;
  std::vector<std::string_view> known;
  for (const RegionId region : graph_.regions()) {
    for (const NodeId node : graph_.nodes(region)) {
      if (graph_.label(node) == name) return node;
      if (!graph_.name(node).empty()) known.push_back(graph_.name(node));
      for (const ValueId value : graph_.outputs(node)) {
        if (!by_value && graph_.label(value) == name) by_value = node;
        if (!by_variable && names_[value.index()] == name) by_variable = node;
        known.push_back(names_[value.index()]);
      }
    }
  }
  if (by_value || by_variable) return by_value ? by_value : by_variable;
  throw Error(fmt::format("no node is named '{}'{}", name, suggest(name, known)));
}

}  // namespace regraft::tools
