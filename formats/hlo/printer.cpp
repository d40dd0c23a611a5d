#include "formats/hlo/printer.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "engine/graph/graph_internals.h"
#include "formats/hlo/dialect.h"
#include "formats/hlo/syntax/attributes.h"
#include "formats/hlo/syntax/literals.h"
#include "formats/hlo/syntax/opcodes.h"
#include "formats/hlo/syntax/shapes.h"

namespace regraft::hlo {

void Printer::instruction(NodeId node, bool is_root, const InstructionText* original) {
  const std::string opcode = original ? std::string(original->opcode) : opcode_of(graph_.op(node));
  if (is_root) out_ += "ROOT ";
  name(names_[node]);
  out_ += " = ";
  if (original) {
    out_ += original->shape;
  } else {
    print_shape(out_, graph_.type(graph_.output(node)));
  }
  if (!original || !original->shape.empty()) out_ += ' ';
  out_ += opcode;

  out_ += '(';
  const Attributes& attributes = graph_.attributes(node);
  const Symbol payload(payload_key(opcode));
  if (payload.empty()) {
    operands(node);
  } else if (const Datum* const inside = find(attributes, payload)) {
    value({payload, *inside});
  } else {
    throw Error(fmt::format("it needs the attribute '{}'", payload.str()));
  }
  out_ += ')';

  for (const Attribute& attribute : attributes) {
    if (attribute.name == payload) continue;
    out_ += ", ";
    out_ += attribute.name.str();
    out_ += '=';
    if (attribute.value.is(Datum::Kind::Tensor)) {
      print_shape(out_, attribute.value.as_tensor().type());
      out_ += ' ';
    }
    value(attribute);
  }
  control_predecessors(node);
}

void Printer::result_tuple(RegionId region, std::string_view tuple_name) {
  const NodeId result = graph_.result(region);
  std::vector<Type> types;
  types.reserve(graph_.operands(result).size());
  for (const UseId use : graph_.operands(result)) types.push_back(graph_.type(graph_.value(use)));
  out_ += "ROOT ";
  name(tuple_name);
  out_ += " = ";
  print_shape(out_, Type::tuple(types));
  out_ += " tuple(";
  operands(result);
  out_ += ')';
}

void Printer::signature(RegionId region) {
  out_ += " (";
  std::string_view separator;
  for (const NodeId parameter : graph_.parameters(region)) {
    out_ += std::exchange(separator, ", ");
    out_ += names_[parameter];
    out_ += ": ";
    print_shape(out_, graph_.type(graph_.output(parameter)), Layouts::Omit);
  }
  out_ += ") -> ";
  print_shape(out_, graph_.type(graph_.operand(graph_.result(region), 0)), Layouts::Omit);
}

void Printer::name(std::string_view text) {
  if (percent_ || is_keyword(text)) out_ += '%';
  out_ += text;
}

void Printer::operands(NodeId node) {
  std::string_view separator;
  for (const UseId use : graph_.operands(node)) {
    if (!graph_.value(use)) throw Error("HLO cannot omit an operand");
    out_ += std::exchange(separator, ", ");
    name(names_[graph_.producer(graph_.value(use))]);
  }
}

void Printer::value(const Attribute& attribute) {
  const Datum& datum = attribute.value;
  if (datum.spelling()) {
    out_ += GraphInternals(graph_).spelling(datum.spelling()).bytes;
  } else if (datum.is(Datum::Kind::Tensor)) {
    print_literal(out_, datum.as_tensor());
  } else if (datum.is(Datum::Kind::Region)) {
    name(graph_.name(datum.as_region()));
  } else if (syntax_of(attribute.name.str()) == Syntax::Computations) {
    out_ += '{';
    std::string_view separator;
    for (const Datum& region : datum.as_list()) {
      out_ += std::exchange(separator, ", ");
      name(graph_.name(region.as_region()));
    }
    out_ += '}';
  } else {
    print_value(out_, attribute.name.str(), datum);
  }
}

void Printer::control_predecessors(NodeId node) {
  if (graph_.control_inputs(node).empty()) return;
  out_ += ", ";
  out_ += kControlPredecessors;
  std::string_view separator = "={";
  for (const ControlId edge : graph_.control_inputs(node)) {
    out_ += std::exchange(separator, ", ");
    name(names_[graph_.source(edge)]);
  }
  out_ += '}';
}

}  // namespace regraft::hlo
