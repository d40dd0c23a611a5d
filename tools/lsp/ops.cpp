#include "tools/lsp/ops.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>

#include "api/library.h"
#include "regraft/operators.h"
#include "tools/text.h"

namespace regraft::tools::lsp {
namespace {

std::string spell_ports(const std::vector<Port>& ports) {
  std::string text;
  for (const Port& port : ports) {
    append(text, "{}{}{}{}", text.empty() ? "" : ", ", port.variadic ? "*" : "", port.name.str(),
           port.optional ? "?" : "");
    const std::string_view type =
        port.dtype != DType::Unknown ? to_string(port.dtype) : port.type_variable.str();
    if (!type.empty()) append(text, ": {}{}", port.ref ? "ref " : "", type);
  }
  return text;
}

std::string spell_attribute(const AttributeInfo& attribute) {
  const bool has_default = !attribute.default_value.is_none();
  return fmt::format("attr {}{}: {}{}", attribute.name.str(),
                     attribute.required || has_default ? "" : "?", attribute.kind.str(),
                     has_default ? " = " + repr(nullptr, attribute.default_value) : "");
}

std::string spell_op(const OpInfo& op) {
  std::string text = fmt::format("op {}", op.name.str());
  if (op.has_signature) {
    append(text, "({}) -> ({})", spell_ports(op.operands), spell_ports(op.outputs));
  }
  text += " {\n";
  if (op.since > 0) append(text, "  since {}\n", op.since);
  for (const TypeConstraint& constraint : op.constraints) {
    std::vector<std::string_view> allowed;
    allowed.reserve(constraint.allowed.size());
    for (const DType dtype : constraint.allowed) allowed.push_back(to_string(dtype));
    append(text, "  type {} in [{}]\n", constraint.variable.str(), fmt::join(allowed, ", "));
  }
  for (const AttributeInfo& attribute : op.attributes) {
    append(text, "  {}\n", spell_attribute(attribute));
  }
  return text + '}';
}

}  // namespace

Ops::Ops(const Analysis& analysis) : dialect_(analysis.dialect()) {
  const dsl::Environment& environment = api::environment();
  for (const std::string_view dialect : dsl::dialect_names(environment)) {
    if (dialect_.empty() || dialect == dialect_) tables_.push_back(environment.op_table(dialect));
  }
  for (const auto& module : boost::adaptors::reverse(analysis.modules())) {
    for (const dsl::Declaration& declaration : module->file().declarations) {
      if (declaration.syntax.is(dsl::Syntax::Kind::Op)) declared_.push_back(&declaration);
    }
  }
}

std::vector<Name> Ops::names() const {
  std::vector<Name> names;
  names.reserve(declared_.size());
  for (const dsl::Declaration* declaration : declared_) {
    names.push_back({Name::Kind::Op, declaration->name().text});
  }
  for (const auto& table : tables_) {
    for (const std::string_view name : table->names()) {
      names.push_back({Name::Kind::Op, std::string(name)});
    }
  }
  return names;
}

std::span<const OpInfo> Ops::versions(std::string_view op) const {
  for (const auto& table : tables_) {
    if (const auto found = table->versions(Symbol(op)); !found.empty()) return found;
  }
  return {};
}

Origin Ops::shipped_origin(std::string_view op) const {
  const std::string head = fmt::format("\nop {}(", op);
  for (const auto& [path, text] : api::environment().shipped) {
    const std::size_t found = path.starts_with(dialect_) ? text.rfind(head) : SIZE_MAX;
    if (found == SIZE_MAX) continue;
    const std::size_t end = found + head.size() - 1;
    return {path, text, true, end - op.size(), end};
  }
  return {};
}

Name Ops::describe(std::string_view op) const {
  Name name{Name::Kind::Op, std::string(op)};
  const std::span<const OpInfo> known = versions(op);
  for (const dsl::Declaration* declaration : declared_) {
    const bool only_adds_facts =
        !known.empty() && !declaration->syntax[1].is(dsl::Syntax::Kind::Ports);
    if (declaration->name().text != op || only_adds_facts) continue;
    name.signature = declaration->syntax.span.text();
    name.documentation = declaration->documentation;
    name.origin = Origin::of(declaration->name().span);
    return name;
  }
  std::vector<int> opsets;
  for (const OpInfo& version : known) {
    if (version.removed) {
      name.documentation = fmt::format("Removed in opset {}. ", version.since);
    } else {
      name.documentation.clear();
      name.signature = spell_op(version);
      opsets.push_back(version.since);
    }
  }
  if (opsets.size() > 1) append(name.documentation, "Versions: {}.", fmt::join(opsets, ", "));
  name.origin = shipped_origin(op);
  return name;
}

std::vector<Name> Ops::attributes(std::string_view op) const {
  std::vector<Name> names;
  for (const dsl::Declaration* declaration : declared_) {
    if (declaration->name().text != op) continue;
    for (const dsl::Syntax& part : declaration->syntax.children) {
      if (!part.is(dsl::Syntax::Kind::Attr)) continue;
      names.push_back({Name::Kind::Attribute, part[0].text, std::string(part.span.text()), "",
                       Origin::of(part[0].span)});
    }
  }
  const std::span<const OpInfo> known = versions(op);
  for (std::size_t i = known.size(); i-- > 0;) {
    const std::string note =
        i + 1 == known.size() ? "" : fmt::format("Only before opset {}.", known[i + 1].since);
    for (const AttributeInfo& attribute : known[i].attributes) {
      names.push_back({Name::Kind::Attribute, std::string(attribute.name.str()),
                       spell_attribute(attribute), note});
    }
  }
  return names;
}

}  // namespace regraft::tools::lsp
