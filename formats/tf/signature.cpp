#include "formats/tf/signature.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/tf/proto/attributes.h"
#include "regraft/limits.h"

namespace regraft::tf {
namespace {

Port decode_port(std::string_view message) {
  Port port{.name = Symbol(find_bytes(message, arg_def::kName)),
            .type_variable = Symbol(find_bytes(message, arg_def::kTypeAttr)),
            .count = Symbol(find_bytes(message, arg_def::kNumberAttr)),
            .ref = find_integer(message, arg_def::kRef) != 0};
  const Symbol list(find_bytes(message, arg_def::kTypeListAttr));
  if (!list.empty()) port.type_variable = list;
  port.variadic = !list.empty() || !port.count.empty();
  if (const auto type = find_integer(message, arg_def::kType)) port.dtype = decode_dtype(type);
  return port;
}

AttributeInfo decode_attr_def(const Graph& graph, std::string_view message) {
  constexpr std::string_view kList = "list(";
  std::string kind(find_bytes(message, attr_def::kType));
  if (kind.starts_with(kList)) {
    kind.back() = 's';
    kind.erase(0, kList.size());
  }
  const std::string_view value = find_bytes(message, attr_def::kDefault);
  return {.name = Symbol(find_bytes(message, attr_def::kName)),
          .kind = Symbol(kind),
          .default_value = value.empty() ? Datum() : decode_value(graph, value),
          .required = value.empty()};
}

bool is_type_list(const Port& port) { return port.variadic && port.count.empty(); }

/// The attribute that says how long a variadic port is.
Symbol length_attribute(const Port& port) {
  return is_type_list(port) ? port.type_variable : port.count;
}

Datum with_default(const OpInfo& op, Symbol name, const AttributeLookup& lookup) {
  Datum value = lookup(name);
  const AttributeInfo* const declared = value.is_none() ? op.find_attribute(name) : nullptr;
  return declared != nullptr ? declared->default_value : value;
}

DType dtype_in(const Datum& value) {
  return value.is(Datum::Kind::DType) ? value.as_dtype() : DType::Unknown;
}

DType dtype_in_port(const OpInfo& op, const Port& port, std::size_t position,
                    const AttributeLookup& lookup) {
  if (port.type_variable.empty()) return port.dtype;
  const Datum type = with_default(op, port.type_variable, lookup);
  return dtype_in(is_type_list(port) ? type.as_list()[position] : type);
}

class Derivation {
 public:
  Derivation(const OpInfo& op, NodeSpec& spec) : op_(op), spec_(spec) {}

  Datum given(Symbol name) const {
    const Datum* const value = find(spec_.attributes, name);
    return value != nullptr ? *value : Datum();
  }

  /// Settles the attributes of `ports` from the types of the tensors that they pass.
  void bind(const std::vector<Port>& ports, std::span<const DType> dtypes, std::string_view noun) {
    const std::vector<std::size_t> lengths = share_out(ports, dtypes.size(), noun);
    for (std::size_t i = 0; i < ports.size(); ++i) {
      bind(ports[i], dtypes.first(lengths[i]));
      dtypes = dtypes.subspan(lengths[i]);
    }
  }

  /// Throws `Skip` if an operand's type is needed and unknown.
  void check_operand_types() const {
    for (const Port& port : op_.operands) {
      const AttributeInfo* const declared = op_.find_attribute(port.type_variable);
      if (declared != nullptr && declared->required && given(port.type_variable).is_none()) {
        throw Skip(fmt::format("{} needs {}, but the element type of '{}' is unknown",
                               op_.name.str(), port.type_variable.str(), port.name.str()));
      }
    }
  }

  AttributeLookup lookup() const {
    return [this](Symbol name) { return given(name); };
  }

 private:
  /// The variadic ports of one length take what the others leave.
  std::vector<std::size_t> share_out(const std::vector<Port>& ports, std::size_t total,
                                     std::string_view noun) const {
    const Port* open = nullptr;
    for (const Port& port : ports) {
      if (port.variadic && (open == nullptr || given(length_attribute(port)).is_none()))
        open = &port;
    }
    const auto is_open = [&](const Port& port) {
      return port.variadic && length_attribute(port) == length_attribute(*open);
    };
    std::vector<std::size_t> lengths(ports.size());
    std::size_t taken = 0;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (is_open(ports[i])) continue;
      const std::optional<std::size_t> length = port_length(op_, ports[i], lookup());
      if (!length) {
        throw Error(fmt::format("{} needs the attribute {} to tell its {} apart", op_.name.str(),
                                length_attribute(ports[i]).str(), noun));
      }
      taken += lengths[i] = *length;
    }
    const std::size_t sharers = std::ranges::count_if(ports, is_open);
    if (taken > total || (sharers == 0 ? taken != total : (total - taken) % sharers != 0)) {
      throw Error(fmt::format("{} cannot have {} {}", op_.name.str(), total, noun));
    }
    for (std::size_t i = 0; sharers != 0 && i < ports.size(); ++i) {
      if (is_open(ports[i])) lengths[i] = (total - taken) / sharers;
    }
    return lengths;
  }

  void bind(const Port& port, std::span<const DType> dtypes) {
    if (!port.count.empty()) settle(port.count, dtypes.size());
    if (is_type_list(port)) {
      const bool all_known = std::ranges::find(dtypes, DType::Unknown) == dtypes.end();
      if (all_known) settle(port.type_variable, Datum::list_of(dtypes));
      return;
    }
    for (const DType dtype : dtypes) {
      if (dtype == DType::Unknown) continue;
      if (port.dtype == DType::Unknown) {
        settle(port.type_variable, dtype);
      } else if (port.dtype != dtype) {
        throw Skip(fmt::format("'{}' of {} is {}, not {}", port.name.str(), op_.name.str(),
                               to_string(port.dtype), to_string(dtype)));
      }
    }
  }

  void settle(Symbol name, const Datum& derived) {
    if (op_.find_attribute(name) == nullptr) return;
    const Datum stated = given(name);
    // One that was copied from another node describes that node's operands.
    if (stated.is_none() || stated.spelling()) return assign(spec_.attributes, name, derived);
    if (stated == derived) return;
    throw Skip(fmt::format("the attribute {} of {} does not fit all of its tensors", name.str(),
                           op_.name.str()));
  }

  const OpInfo& op_;
  NodeSpec& spec_;
};

}  // namespace

OpInfo decode_op_def(const Graph& graph, std::string_view message) {
  OpInfo op{.name = Symbol(find_bytes(message, op_def::kName)),
            .pure = find_integer(message, op_def::kStateful) == 0,
            .has_signature = true};
  for (const Field& field : Fields(message)) {
    if (field.is(op_def::kInput)) op.operands.push_back(decode_port(field.bytes()));
    if (field.is(op_def::kOutput)) op.outputs.push_back(decode_port(field.bytes()));
    if (field.is(op_def::kAttr)) op.attributes.push_back(decode_attr_def(graph, field.bytes()));
  }
  return op;
}

std::optional<std::size_t> port_length(const OpInfo& op, const Port& port,
                                       const AttributeLookup& lookup) {
  if (!port.variadic) return 1;
  const Datum value = with_default(op, length_attribute(port), lookup);
  if (is_type_list(port)) {
    return value.is(Datum::Kind::List) ? std::optional(value.as_list().size()) : std::nullopt;
  }
  if (!value.is(Datum::Kind::Int) || value.as_int() < 0) return std::nullopt;
  const auto length = static_cast<std::size_t>(value.as_int());
  if (length > limits::kListSize) {
    throw Error(fmt::format("{}={} is past the limit of {} tensors", port.count.str(), length,
                            limits::kListSize));
  }
  return length;
}

std::vector<DType> output_dtypes(const OpInfo& op, const AttributeLookup& lookup) {
  std::vector<DType> dtypes;
  for (const Port& port : op.outputs) {
    const std::optional<std::size_t> length = port_length(op, port, lookup);
    if (!length) break;
    for (std::size_t i = 0; i < *length; ++i) dtypes.push_back(dtype_in_port(op, port, i, lookup));
  }
  return dtypes;
}

DType output_dtype(const OpInfo& op, std::size_t position, const AttributeLookup& lookup) {
  for (const Port& port : op.outputs) {
    const std::optional<std::size_t> length = port_length(op, port, lookup);
    if (!length) break;
    if (position < *length) return dtype_in_port(op, port, position, lookup);
    position -= *length;
  }
  return DType::Unknown;
}

void derive_attributes(const Graph& graph, const OpInfo& op, NodeSpec& spec) {
  Derivation derivation(op, spec);
  std::erase(spec.operands, ValueId());
  std::vector<DType> dtypes(spec.operands.size());
  std::ranges::transform(spec.operands, dtypes.begin(),
                         [&](ValueId value) { return graph.dtype(value); });
  derivation.bind(op.operands, dtypes, "operands");
  if (spec.types.empty()) {
    spec.types.resize(output_dtypes(op, derivation.lookup()).size());
  } else {
    dtypes.resize(spec.types.size());
    std::ranges::transform(spec.types, dtypes.begin(), &Type::dtype);
    derivation.bind(op.outputs, dtypes, "outputs");
  }
  derivation.check_operand_types();
}

}  // namespace regraft::tf
