#include "dsl/lower/ops.h"

#include <fmt/core.h>

#include <algorithm>

#include "dsl/check/misuse.h"
#include "dsl/lower/expressions.h"
#include "dsl/lower/literals.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

std::span<const Syntax> body_of(const Syntax& op) { return op.from(3); }

bool has_flag(std::span<const Syntax> parts, std::string_view flag) {
  return std::ranges::any_of(
      parts, [flag](const Syntax& part) { return part.is(Kind::Flag) && part.text == flag; });
}

bool is_version(const Syntax& op) {
  return op[1].is(Kind::Ports) || has_flag(body_of(op), "removed");
}

int since_of(const OpDeclaration& declaration) {
  const auto body = body_of(*declaration.syntax);
  const auto since = std::ranges::find(body, Kind::Since, &Syntax::kind);
  return since == body.end() ? 0 : lower_version(declaration.context, (*since)[0]);
}

/// Replaces the item that has the same key, or appends.
template <class Item>
void put(std::vector<Item>& items, Item item, Symbol Item::*key) {
  const auto found = std::ranges::find(items, item.*key, key);
  if (found == items.end()) {
    items.push_back(std::move(item));
  } else {
    *found = std::move(item);
  }
}

Port lower_port(const Syntax& syntax) {
  Port port{.optional = has_flag(syntax.children, "?"),
            .variadic = has_flag(syntax.children, "*"),
            .ref = has_flag(syntax.children, "ref")};
  port.name = Symbol(syntax[port.variadic ? 1 : 0].text);
  const Syntax& type = syntax.children.back();
  if (!type.is(Kind::PortType)) return port;
  if (const auto dtype = find_dtype(type[0].text)) {
    port.dtype = *dtype;
  } else {
    port.type_variable = Symbol(type[0].text);
  }
  if (type.size() > 1) port.count = Symbol(type[1].text);
  return port;
}

std::vector<Port> lower_ports(const Syntax& syntax) {
  std::vector<Port> ports;
  ports.reserve(syntax.size());
  for (const Syntax& port : syntax.children) ports.push_back(lower_port(port));
  return ports;
}

AttributeInfo lower_attribute(const Context& context, const Syntax& syntax) {
  const bool has_default = syntax.size() > 3;
  AttributeInfo attribute{.name = Symbol(syntax[0].text),
                          .kind = Symbol(syntax[2].text),
                          .required = !has_default && syntax[1].is(Kind::Absent)};
  if (has_default) {
    attribute.default_value = ExpressionLowerer::constant(context, syntax[3]).value_or(Datum());
  }
  return attribute;
}

TypeConstraint lower_constraint(const Syntax& syntax) {
  TypeConstraint constraint{.variable = Symbol(syntax[0].text)};
  constraint.allowed.reserve(syntax.size() - 1);
  for (const Syntax& dtype : syntax.from(1)) constraint.allowed.push_back(dtype_named(dtype.text));
  return constraint;
}

/// Adds all but the facts, which need to know every attribute.
void add_traits(const OpDeclaration& declaration, OpInfo& op) {
  const auto body = body_of(*declaration.syntax);
  op.pure |= has_flag(body, "pure");
  op.commutative |= has_flag(body, "commutative");
  op.removed |= has_flag(body, "removed");
  op.open_attributes |= has_flag(body, "open");
  for (const Syntax& part : body) {
    if (part.is(Kind::Attr)) {
      put(op.attributes, lower_attribute(declaration.context, part), &AttributeInfo::name);
    } else if (part.is(Kind::Constraint)) {
      put(op.constraints, lower_constraint(part), &TypeConstraint::variable);
    }
  }
}

void bind_arguments_of_facts(const OpInfo& op, Scope& scope) {
  scope.bind_local("self");
  for (const Port& port : op.operands) scope.bind_local(port.name.str());
  for (const AttributeInfo& attribute : op.attributes) scope.bind_local(attribute.name.str());
}

Fact lower_fact(const Context& context, const Syntax& syntax, const OpInfo& op,
                std::span<const OpInfo> versions) {
  Scope scope;
  bind_arguments_of_facts(op, scope);
  auto function = std::make_shared<Function>(
      Function{.name = syntax[0].text, .parameter_count = scope.size(), .span = syntax.span});
  // One fact serves every version, so what only another version has is None.
  for (const OpInfo& version : versions) {
    for (const Port& port : version.operands) scope.bind(port.name.str(), {});
    for (const AttributeInfo& attribute : version.attributes) scope.bind(attribute.name.str(), {});
  }
  const std::size_t errors = context.diagnostics().error_count();
  function->body = ExpressionLowerer(context, scope).lower(syntax[1]);
  function->slot_count = scope.size();
  if (errors == context.diagnostics().error_count()) check_for_misuse(context, *function);
  return {Symbol(syntax[0].text), std::move(function)};
}

/// Makes room in an inherited fact for the arguments that added attributes bring.
class FactWidener {
 public:
  FactWidener(Slot first_local, Slot added) : first_local_(first_local), added_(added) {}

  void widen(Expr& expr) const {
    if (expr.kind == Expr::Kind::Variable) shift(expr.slot);
    widen(expr.target);
    for (Expr& operand : expr.operands) widen(operand);
  }

 private:
  void shift(Slot& slot) const { slot += slot >= first_local_ ? added_ : 0; }

  void widen(Target& target) const {
    shift(target.slot);
    for (Target& part : target.parts) widen(part);
  }

  Slot first_local_;
  Slot added_;
};

void widen_inherited_facts(OpInfo& op) {
  const std::size_t count = 1 + op.operands.size() + op.attributes.size();
  for (Fact& fact : op.facts) {
    auto wider = std::make_shared<Function>(*fact.function);
    const auto added = static_cast<Slot>(count - wider->parameter_count);
    FactWidener(static_cast<Slot>(wider->parameter_count), added).widen(wider->body);
    wider->parameter_count = count;
    wider->slot_count += added;
    fact.function = std::move(wider);
  }
}

/// A version, and the declarations that describe it.
struct Version {
  OpInfo op;
  std::vector<const OpDeclaration*> sources;
};

std::vector<Version> declared_versions(std::span<const OpDeclaration> declarations) {
  std::vector<Version> versions;
  for (const OpDeclaration& declaration : declarations) {
    const Syntax& syntax = *declaration.syntax;
    if (!is_version(syntax)) continue;
    const int since = since_of(declaration);
    for (const Version& earlier : versions) {
      if (earlier.op.since != since) continue;
      declaration.context.diagnostics().error(
          syntax[0].span, fmt::format("op '{}' is declared twice", syntax[0].text),
          (*earlier.sources[0]->syntax)[0].span, "it is also declared here");
      return versions;
    }
    versions.push_back({{.name = Symbol(syntax[0].text),
                         .since = since,
                         .has_signature = syntax[1].is(Kind::Ports),
                         .operands = lower_ports(syntax[1]),
                         .outputs = lower_ports(syntax[2])},
                        {&declaration}});
  }
  std::ranges::sort(versions, {}, [](const Version& version) { return version.op.since; });
  return versions;
}

}  // namespace

std::vector<OpInfo> lower_op(std::span<const OpDeclaration> declarations,
                             std::span<const OpInfo> inherited) {
  std::vector<Version> versions = declared_versions(declarations);
  if (versions.empty()) {
    for (const OpInfo& op : inherited) versions.push_back({op});
  }
  const bool undescribed = versions.empty();
  if (undescribed) {
    const OpDeclaration& first = declarations[0];
    versions.push_back({{.name = Symbol((*first.syntax)[0].text), .since = since_of(first)}});
  }
  for (const OpDeclaration& declaration : declarations) {
    if (is_version(*declaration.syntax)) continue;
    const int since = since_of(declaration);
    for (Version& version : versions) {
      if (version.op.since >= since && !version.op.removed) version.sources.push_back(&declaration);
    }
  }

  std::vector<OpInfo> ops;
  ops.reserve(versions.size());
  for (Version& version : versions) {
    for (const OpDeclaration* source : version.sources) add_traits(*source, version.op);
    version.op.open_attributes |= undescribed && version.op.attributes.empty();
    widen_inherited_facts(version.op);
    ops.push_back(std::move(version.op));
  }
  for (std::size_t i = 0; i < ops.size(); ++i) {
    for (const OpDeclaration* source : versions[i].sources) {
      for (const Syntax& part : body_of(*source->syntax)) {
        if (!part.is(Kind::Fact)) continue;
        put(ops[i].facts, lower_fact(source->context, part, ops[i], ops), &Fact::name);
      }
    }
  }
  return ops;
}

}  // namespace regraft::dsl
