#include "formats/hlo/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"
#include "formats/hlo/channels.h"
#include "formats/hlo/inference/inference.h"
#include "formats/hlo/inheritance.h"
#include "formats/hlo/structures.h"
#include "formats/hlo/syntax/attributes.h"
#include "formats/hlo/syntax/literals.h"
#include "formats/hlo/tidy.h"
#include "formats/hlo/verifier/verifier.h"

namespace regraft::hlo {
namespace {

using Kind = Datum::Kind;

std::vector<Symbol> handed_down_attributes() {
  std::vector<Symbol> names;
  for (const CommonAttribute& common : kCommonAttributes) {
    if (common.is_handed_down) names.emplace_back(common.name);
  }
  return names;
}

struct Symbols {
  Symbol constant{"Constant"};
  Symbol parameter{"Parameter"};
  Symbol literal{kLiteral};
  Symbol parameter_number{kParameterNumber};
  std::vector<Symbol> handed_down = handed_down_attributes();
  // A fact of the op table.
  Symbol effects_if{"effects_if"};
};

const Symbols& symbols() {
  static const Symbols instance;
  return instance;
}

bool names_computations(Syntax syntax) {
  return syntax == Syntax::Computation || syntax == Syntax::Computations;
}

bool holds_body(const AttributeText& attribute) {
  return attribute.value.starts_with('{') && names_computations(syntax_of(attribute.key)) &&
         std::ranges::any_of(read_references(Scanner(attribute.value)), is_body);
}

/// A computation may be given as itself, as `func(name)` or by its name.
Datum to_computation(const Graph& graph, const Datum& value) {
  if (value.is(Kind::Region)) return value.as_region();
  const std::string& name = value.is(Kind::Function) ? value.as_function().name : value.as_string();
  const RegionId region = graph.find_function(name);
  if (!region) throw Error(fmt::format("the module has no computation '{}'", name));
  return region;
}

Datum to_computations(const Graph& graph, const Datum& values) {
  List regions = values.as_list();
  for (Datum& region : regions) region = to_computation(graph, region);
  return regions;
}

/// A rule may give a value as HLO text, such as `dimensions="{0,1}"`.
Datum from_text(Syntax syntax, Datum value) {
  if (!value.is(Kind::String) || syntax == Syntax::Quoted || syntax == Syntax::Raw ||
      syntax == Syntax::Config) {
    return value;
  }
  Datum decoded = decode_value(syntax, value.as_string());
  return decoded.is(Kind::String) || decoded.is_unknown() ? value : decoded;
}

}  // namespace

std::string_view payload_key(std::string_view opcode) {
  if (opcode == "parameter") return kParameterNumber;
  return opcode == "constant" ? kLiteral : "";
}

const Module& HloDialect::module_of(const Graph& graph) {
  return dynamic_cast<const HloDialect&>(GraphInternals(graph).dialect()).module_;
}

Datum HloDialect::decode(const Graph& graph, const AttributeText& attribute) const {
  const Syntax syntax = syntax_of(attribute.key);
  if (names_computations(syntax)) {
    List regions;
    for (const std::string_view callee : read_references(Scanner(attribute.value))) {
      regions.push_back(is_body(callee) ? Datum(module_.inline_computations.at(callee.data()))
                                        : to_computation(graph, callee));
    }
    return syntax == Syntax::Computation ? regions.front() : Datum(regions);
  }
  if (syntax != Syntax::ReplicaGroups) return decode_value(syntax, attribute.value);
  Datum& groups = replica_groups_[attribute.value];
  if (groups.is_none()) groups = decode_value(syntax, attribute.value);
  return groups;
}

Datum HloDialect::decode_payload(const InstructionText& instruction) const {
  Scanner scanner = module_.scan(instruction.payload);
  if (instruction.opcode == "parameter") return scanner.count("a parameter's number");
  if (auto tensor = read_literal(scanner, instruction.payload, instruction.type)) return *tensor;
  // The name keeps two constants whose elements were left out from being equal.
  if (is_elided(instruction.payload)) return fmt::format("{{...}} of {}", instruction.name);
  return instruction.payload;
}

Attributes HloDialect::decode_attributes(const Graph& graph, NodeId node) const {
  const GraphInternals internals(graph);
  if (internals.source(node).empty()) return {};
  Scanner scanner = module_.scan(internals.source(node));
  InstructionText instruction;
  instruction.read(scanner);

  Attributes attributes;
  attributes.reserve(instruction.attributes.size() + 1);
  const auto add = [&](std::string_view key, std::string_view text, Datum value) {
    const Symbol name(key);
    attributes.push_back({name, std::move(value).spelled(internals.add_spelling(name, text))});
  };
  if (const std::string_view key = payload_key(instruction.opcode); !key.empty()) {
    add(key, instruction.payload, decode_payload(instruction));
  }
  for (const AttributeText& attribute : instruction.attributes) {
    if (attribute.key == kControlPredecessors) continue;
    if (holds_body(attribute)) {
      // It has no spelling, since a printed instruction calls such a computation by name.
      attributes.push_back({Symbol(attribute.key), decode(graph, attribute)});
    } else {
      add(attribute.key, attribute.value, decode(graph, attribute));
    }
  }
  return attributes;
}

std::vector<Type> HloDialect::infer_types(const Graph& graph, NodeId node) const {
  // What is wrong with the node is for `verify` to say.
  return {module_.input ? type_if_valid(graph, node) : sketch_type(graph, node)};
}

std::optional<Tensor> HloDialect::constant(const Graph& graph, ValueId value) const {
  const NodeId node = graph.producer(value);
  if (graph.op(node) != symbols().constant) return std::nullopt;
  const Datum literal = graph.attribute(node, symbols().literal);
  return literal.is(Kind::Tensor) ? std::optional(literal.as_tensor()) : std::nullopt;
}

std::optional<bool> HloDialect::has_side_effects(const Graph& graph, NodeId node) const {
  const Datum verdict = graph.fact(node, symbols().effects_if);
  if (verdict.is_none()) return std::nullopt;
  return !verdict.is(Kind::Bool) || verdict.as_bool();
}

Datum HloDialect::module_attribute(std::string_view key) const {
  const auto found = std::ranges::find(module_.settings, key, &AttributeText::key);
  if (found == module_.settings.end()) return {};
  const Syntax syntax = syntax_of(key);
  return decode_value(syntax == Syntax::Raw ? syntax : Syntax::Plain, found->value);
}

void HloDialect::complete(const Graph& graph, NodeId root, NodeSpec& spec) const {
  if (spec.types.size() > 1) {
    throw Error("an HLO instruction has one output; for several, give @type=tuple([...])");
  }
  spec.types.resize(1);
  if (!root) return;

  if (spec.op == symbols().parameter) throw Error("a rule cannot add a parameter");
  for (const Symbol name : symbols().handed_down) {
    const Datum* const value = find(graph.attributes(root), name);
    if (value != nullptr && find(spec.attributes, name) == nullptr) {
      spec.attributes.push_back({name, *value});
    }
  }
}

Datum HloDialect::convert_attribute(const Graph& graph, Symbol /*op*/, Symbol name,
                                    Datum value) const {
  if (value.spelling() && GraphInternals(graph).spelling(value.spelling()).attribute == name) {
    return value;
  }
  value = std::move(value).spelled({});
  try {
    if (name.empty() || Scanner(name.str()).word() != name.str() ||
        name.str() == kControlPredecessors) {
      throw Error("a rule cannot give an instruction an attribute of this name");
    }
    value = structure_as_text(name.str(), std::move(value));
    const Syntax syntax = syntax_of(name.str());
    if (syntax == Syntax::Computation) return to_computation(graph, value);
    if (syntax == Syntax::Computations) return to_computations(graph, value);
    if (syntax == Syntax::Float) return Datum::single(static_cast<float>(value.as_float()));
    if (value.is(Kind::Tensor) && name == symbols().literal) return value;
    // Printing now reports a bad value at the rule that gave it, and not when the file is written.
    std::string text;
    print_value(text, name.str(), value);
    return name == symbols().literal ? value : from_text(syntax, std::move(value));
  } catch (const Error& error) {
    throw Error(fmt::format("attribute '{}': {}", name.str(), error.what()));
  }
}

Attributes HloDialect::inherited_attributes(const Graph& graph, NodeId node, NodeId replaced,
                                            Succession succession) const {
  return inheritance(graph, node, replaced, succession);
}

Attributes HloDialect::inlined_attributes(const Graph& graph, NodeId original, NodeId root) const {
  return attributes_at_call(graph, original, root);
}

// XLA schedules a module after it has inserted the copies that instructions need to work in place.
Buffers HloDialect::buffers() const {
  return module_attribute("is_scheduled") == Datum(true) ? Buffers::Assigned : Buffers::Hidden;
}

bool HloDialect::is_bookkeeping(Symbol attribute) const {
  const CommonAttribute* const common = find_common(attribute.str());
  return common != nullptr && common->is_bookkeeping;
}

void HloDialect::tidy(Graph& graph) {
  tidy_computations(graph, module_);
  separate_channels(graph);
}

void HloDialect::verify(const Graph& graph, NodeId node) const {
  // A test's graph is a sketch, which may leave out types and broadcasts.
  if (module_.input) verify_instruction(graph, node);
}

SpecialNode HloDialect::constant_node(const Graph& /*graph*/, RegionId /*region*/,
                                      const Tensor& tensor) const {
  return {{.op = symbols().constant,
           .attributes = {{symbols().literal, tensor}},
           .types = {tensor.type()}}};
}

SpecialNode HloDialect::parameter_node(std::string_view name, Type type, std::size_t index) const {
  return {{.op = symbols().parameter,
           .attributes = {{symbols().parameter_number, index}},
           .types = {type},
           .name = std::string(name)}};
}

std::string HloDialect::function_name(std::string_view stem, std::size_t number) const {
  std::string name(stem.empty() ? "computation" : stem);
  std::ranges::replace_if(name, std::not_fn(continues_name), '_');
  return fmt::format("{}{}.{}", starts_name(name.front()) ? "" : "_", name, number);
}

}  // namespace regraft::hlo
