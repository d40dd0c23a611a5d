#include "dsl/module.h"

#include <fmt/core.h>

#include <optional>

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

constexpr std::string_view kMain = "main";

std::optional<Space> space_of(Kind kind) {
  switch (kind) {
    case Kind::Param: return Space::Param;
    case Kind::Function: return Space::Function;
    case Kind::Pattern: return Space::Pattern;
    case Kind::Rule:
    case Kind::Pass: return Space::Step;
    default: return std::nullopt;
  }
}

const Syntax& name_of(const Declaration& declaration) {
  return declaration.syntax.is(Kind::Import) ? declaration.syntax[1] : declaration.name();
}

bool is_main(const Definition& definition) {
  return definition.syntax().is(Kind::Pass) && definition.name() == kMain;
}

}  // namespace

const std::string& Definition::name() const { return name_of(*declaration).text; }

void Module::define_all(Diagnostics& diagnostics) {
  for (const Declaration& declaration : file_.declarations) {
    if (const auto space = space_of(declaration.syntax.kind)) {
      define(*space, declaration, *this, diagnostics);
    } else if (declaration.syntax.is(Kind::Broken)) {
      lost_.insert(declaration.name().text);
    } else if (declaration.syntax.is(Kind::Dialect)) {
      generic_ = declaration.name().text == "any";
    }
  }
}

void Module::define(Space space, const Declaration& declaration, const Module& home,
                    Diagnostics& diagnostics) {
  const Syntax& name = name_of(declaration);
  if (space != Space::Step && is_op_name(name.text)) {
    diagnostics.error(name.span, "a name that starts with a capital is an op's; choose another");
    lost_.insert(name.text);
  }

  const Definition& definition = definitions_.emplace_back(Definition{&declaration, &home});
  Entry& entry = tables_[static_cast<std::size_t>(space)][name.text];
  if (entry.definition != nullptr && !entry.imported) {
    diagnostics.error(name.span, fmt::format("'{}' is declared twice", name.text),
                      name_of(*entry.definition->declaration).span, "it is also declared here");
    return;
  }
  entry = {.definition = &definition};
}

void Module::import(const Declaration& declaration, const Module* other, Diagnostics& diagnostics) {
  if (other == nullptr) {
    lost_import_ = true;
    return;
  }
  imports_.push_back({&declaration, other});
  lost_import_ |= other->lost_import_;
  lost_.insert(other->lost_.begin(), other->lost_.end());
  for (std::size_t space = 0; space < tables_.size(); ++space) {
    for (const auto& [name, offered] : other->tables_[space]) {
      if (is_main(*offered.definition)) continue;
      Entry& entry = tables_[space][name];
      if (entry.definition == nullptr) {
        entry = {offered.definition, offered.rival, true};
      } else if (entry.imported && entry.definition != offered.definition) {
        entry.rival = offered.definition;
      }
    }
  }
  if (declaration.syntax.size() > 1) define(Space::Step, declaration, *other, diagnostics);
}

const Definition* Module::find(Space space, const Syntax& name, Diagnostics& diagnostics) const {
  const auto found = table(space).find(name.text);
  if (found == table(space).end()) return nullptr;
  const Entry& entry = found->second;
  // Params of one name are one setting, so it does not matter which is meant.
  if (entry.rival != nullptr && space != Space::Param) {
    diagnostics.error(name.span, fmt::format("'{}' is ambiguous: it is declared at {} and at {}",
                                             name.text, entry.definition->syntax().span.place(),
                                             entry.rival->syntax().span.place()));
  }
  return entry.definition;
}

const Definition* Module::main() const {
  const auto found = table(Space::Step).find(kMain);
  if (found == table(Space::Step).end() || !is_main(*found->second.definition)) return nullptr;
  return found->second.definition;
}

std::vector<std::string_view> Module::names(Space space) const {
  std::vector<std::string_view> all;
  all.reserve(table(space).size());
  for (const auto& entry : table(space)) all.push_back(entry.first);
  return all;
}

bool Module::may_have_lost(std::string_view name) const {
  return lost_import_ || lost_.contains(name);
}

}  // namespace regraft::dsl
