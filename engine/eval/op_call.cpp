#include "engine/eval/op_call.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/ports.h"
#include "regraft/graph.h"

namespace regraft {
namespace {

DType natural_dtype(const Datum& number) {
  if (number.is(Datum::Kind::Bool)) return DType::Bool;
  return number.is(Datum::Kind::Int) ? DType::I64 : DType::F32;
}

/// The one of `allowed` that suits a number best, given the type of the operands beside it.
DType choose(std::span<const DType> allowed, const Datum& number, DType neighbour) {
  const auto is_allowed = [&](DType dtype) {
    return allowed.empty() || std::ranges::count(allowed, dtype) > 0;
  };
  const bool neighbour_suits =
      is_float(neighbour) || (is_integer(neighbour) && number.is(Datum::Kind::Int));
  if (neighbour_suits && !number.is(Datum::Kind::Bool) && is_allowed(neighbour)) return neighbour;
  for (const DType dtype : {natural_dtype(number), DType::I32, DType::F32}) {
    if (is_allowed(dtype)) return dtype;
  }
  return allowed.front();
}

}  // namespace

bool holds_unknown(const Datum& datum) {
  if (datum.is(Datum::Kind::List)) {
    // `is_known` bounds the walk, but would also refuse a type with a dynamic dim.
    const List& list = datum.as_list();
    if (list.empty() || !list[0].is(Datum::Kind::Type)) return !is_known(datum);
    return std::ranges::any_of(list, &Datum::is_unknown);
  }
  return datum.is_unknown() || datum.is(Datum::Kind::Dim);
}

ValueId scalar_constant(Context& context, const Datum& number, DType dtype) {
  if (dtype == DType::Unknown) {
    throw Skip(fmt::format("the element type for the number {} is unknown", repr(nullptr, number)));
  }
  const double real = number.as_float();
  const std::int64_t whole = number.is(Datum::Kind::Float) ? 0 : number.as_int();
  if (bit_width(dtype) > 0) {
    const Tensor tensor = number.is(Datum::Kind::Float)
                              ? Tensor::from_doubles(dtype, {}, {&real, 1})
                              : Tensor::from_ints(dtype, {}, {&whole, 1});
    const bool must_be_exact = is_integer(dtype) || dtype == DType::Bool;
    if (!must_be_exact || tensor.double_at(0) == real) return context.constant(tensor);
  }
  throw Skip(fmt::format("{} cannot hold the number {}", to_string(dtype), repr(nullptr, number)));
}

OpCall::OpCall(const detail::Caller& caller, Symbol op)
    : caller_(caller), rewriter_(detail::rewriter_of(caller)), spec_{.op = op} {}

void OpCall::set(Symbol attribute, Datum value) {
  if (holds_unknown(value)) {
    throw Skip(fmt::format("the attribute '{}' of the new {} is unknown", attribute.str(),
                           spec_.op.str()));
  }
  assign(spec_.attributes, attribute, std::move(value));
  std::erase(offered_, attribute);
}

void OpCall::set(Property property, const Datum& value) {
  if (value.is_none()) return;
  if (property == Property::Type) {
    if (!value.is(Datum::Kind::List)) {
      spec_.types = {detail::to_type(caller_, value)};
      return;
    }
    spec_.types.clear();
    for (const Datum& type : value.as_list()) {
      spec_.types.push_back(type.is_none() ? Type() : detail::to_type(caller_, type));
    }
  } else if (value.is_unknown()) {
    throw Skip(fmt::format("a property of the new {} is unknown", spec_.op.str()));
  } else if (property == Property::Device) {
    spec_.device = Symbol(value.as_string());
  } else {
    spec_.name = value.as_string();
  }
}

void OpCall::offer_attributes(const Datum& attributes) {
  if (attributes.is_none()) return;
  if (attributes.is_unknown()) {
    throw Skip(fmt::format("the attributes of the new {} are unknown", spec_.op.str()));
  }
  for (const auto& [name, value] : attributes.as_dict()) {
    if (find(spec_.attributes, name) != nullptr) continue;
    set(name, value);
    offered_.push_back(name);
  }
}

// Attributes that count another node's operands, or give their types, yield to this one's.
void OpCall::drop_stale_offers() {
  const Graph& graph = rewriter_.graph();
  const OpInfo* const op = graph.op_info(spec_.op);
  if (offered_.empty() || op == nullptr) return;
  const std::size_t count = spec_.operands.size();
  if (std::ranges::count(op->operands, true, &Port::variadic) == 1) {
    const Port& run = *std::ranges::find(op->operands, true, &Port::variadic);
    const std::size_t singles = op->operands.size() - 1;
    const Datum* const types = find(spec_.attributes, run.type_variable);
    if (types != nullptr && types->is(Datum::Kind::List) &&
        types->as_list().size() + singles != count) {
      withdraw(run.type_variable);
    }
    const Datum* const length = find(spec_.attributes, run.count);
    if (length != nullptr && *length != Datum(count - singles)) withdraw(run.count);
  }
  const auto ports = operand_ports(*op, count, spec_.attributes);
  for (std::size_t i = 0, first = 0; i < count; ++i) {
    if (ports[i] != ports[first]) first = i;
    if (ports[i] == nullptr || !spec_.operands[i]) continue;
    const Datum* const stated = find(spec_.attributes, ports[i]->type_variable);
    if (stated == nullptr) continue;
    const DType dtype = graph.dtype(spec_.operands[i]);
    const bool is_list = stated->is(Datum::Kind::List) && i - first < stated->as_list().size();
    if (dtype != DType::Unknown && (is_list ? stated->as_list()[i - first] : *stated) != dtype) {
      withdraw(ports[i]->type_variable);
    }
  }
}

void OpCall::withdraw(Symbol attribute) {
  if (std::erase(offered_, attribute) == 0) return;
  std::erase_if(spec_.attributes, [&](const Attribute& entry) { return entry.name == attribute; });
}

NodeId OpCall::build(std::span<const Datum> operands) {
  spec_.operands.resize(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Datum& operand = operands[i];
    if (operand.is_unknown() || operand.is(Datum::Kind::Dim)) {
      throw Skip(fmt::format("operand {} of the new {} is unknown", i, spec_.op.str()));
    }
    if (operand.is(Datum::Kind::List)) {
      throw Error(fmt::format(
          "operand {} of {} is a list; splice it with `*`, or make it a `constant(list, type)`", i,
          spec_.op.str()));
    }
    if (!operand.is_none() && !operand.is_number()) {
      spec_.operands[i] = detail::to_value(caller_, operand);
    }
  }
  drop_stale_offers();
  // Numbers go last, since they take their types from the other operands.
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_number()) continue;
    spec_.operands[i] = scalar_constant(rewriter_, operands[i], implied_dtype(i, operands[i]));
  }
  return rewriter_.build(std::move(spec_));
}

DType OpCall::implied_dtype(std::size_t position, const Datum& number) const {
  const Graph& graph = rewriter_.graph();
  const auto dtype_at = [&](std::size_t index) {
    return spec_.operands[index] ? graph.dtype(spec_.operands[index]) : DType::Unknown;
  };
  const auto first = std::ranges::find_if(spec_.operands, [](ValueId id) { return bool(id); });
  const DType neighbour = first == spec_.operands.end() ? DType::Unknown : graph.dtype(*first);

  const OpInfo* const op = graph.op_info(spec_.op);
  if (op == nullptr) return choose({}, number, neighbour);
  const auto ports = operand_ports(*op, spec_.operands.size(), spec_.attributes);
  const Port* const port = ports[position];
  if (port != nullptr && port->dtype != DType::Unknown) return port->dtype;
  if (port == nullptr || port->type_variable.empty()) return choose({}, number, neighbour);

  const Symbol variable = port->type_variable;
  const Datum* const given = find(spec_.attributes, variable);
  if (given != nullptr && given->is(Datum::Kind::DType)) return given->as_dtype();
  bool is_tied = false;
  for (std::size_t i = 0; i < ports.size(); ++i) {
    if (ports[i] == nullptr || ports[i]->type_variable != variable || !spec_.operands[i]) continue;
    if (dtype_at(i) != DType::Unknown) return dtype_at(i);
    is_tied = true;
  }
  // As in `Broadcast(0, @type=bf16[8])`.
  if (!spec_.types.empty() && !op->outputs.empty() && op->outputs[0].type_variable == variable &&
      spec_.types[0].dtype() != DType::Unknown) {
    return spec_.types[0].dtype();
  }
  if (is_tied) return DType::Unknown;

  const AttributeInfo* const declared = op->find_attribute(variable);
  if (declared != nullptr && declared->default_value.is(Datum::Kind::DType)) {
    return declared->default_value.as_dtype();
  }
  const auto constraint = std::ranges::find(op->constraints, variable, &TypeConstraint::variable);
  return constraint == op->constraints.end() ? choose({}, number, neighbour)
                                             : choose(constraint->allowed, number, neighbour);
}

}  // namespace regraft
