#include "tools/lsp/scope.h"

#include <algorithm>
#include <initializer_list>
#include <set>
#include <utility>

#include "api/library.h"
#include "regraft/plugin.h"
#include "tools/lsp/ops.h"

namespace regraft::tools::lsp {
namespace {

using detail::Role;
using dsl::Space;

/// A declaration without its body, or all of a short one.
std::string head_of(const dsl::Syntax& declaration) {
  using Kind = dsl::Syntax::Kind;
  Span span = declaration.span;
  if (declaration.is(Kind::Rule)) span.end = declaration[0].span.end;
  if (declaration.is(Kind::Function) || declaration.is(Kind::Pattern)) {
    span.end = declaration[1].span.end;
  }
  return std::string(span.text());
}

class Scope {
 public:
  Scope(const Analysis& analysis, const Cursor& cursor)
      : module_(analysis.module()), cursor_(cursor), ops_(analysis) {}

  std::vector<Name> gather() && {
    const std::string_view previous = cursor_.previous;
    if (cursor_.is_in_comment) return {};
    if (cursor_.token.kind != dsl::Token::Kind::Word) {
      if (previous == "import") add_rule_sets();
    } else if (previous == "dialect") {
      add_dialects();
    } else if (previous == "@") {
      add_words(Name::Kind::Property, {"name", "type", "device"});
    } else if (previous == ".") {
      add_members();
    } else if (cursor_.is_in_strategy || previous == "rule") {
      add_for_strategy();
    } else {
      add_for_term();
    }
    return std::move(names_);
  }

 private:
  void add(Name name) {
    if (seen_.emplace(name.kind, name.label).second) names_.push_back(std::move(name));
  }
  void add(std::vector<Name> names) {
    for (Name& name : names) add(std::move(name));
  }
  void add_words(Name::Kind kind, std::initializer_list<const char*> words) {
    for (const char* word : words) add({kind, word});
  }

  void add_definitions(Space space, Name::Kind kind) {
    std::vector<std::string_view> labels = module_.names(space);
    std::ranges::sort(labels);
    dsl::Diagnostics ignored;
    for (const std::string_view label : labels) {
      const dsl::Definition& found = *module_.find(space, {.text = std::string(label)}, ignored);
      const bool is_import = found.syntax().is(dsl::Syntax::Kind::Import);
      add({kind, found.name(), head_of(found.syntax()),
           is_import ? found.home->file().documentation : found.declaration->documentation,
           Origin::of(is_import ? Span{found.home->file().source} : found.syntax()[0].span)});
    }
  }

  void add_builtins(Role role, Name::Kind kind) {
    const bool wants_methods = kind == Name::Kind::Method;
    for (const detail::Builtin& builtin : api::builtins().all()) {
      if (builtin.role != role || builtin.name.starts_with('.') != wants_methods) continue;
      add({kind, builtin.name.substr(wants_methods ? 1 : 0), builtin.signature,
           builtin.description});
    }
  }

  void add_rule_sets() {
    for (const auto& [path, text] : api::environment().shipped) {
      if (std::ranges::count(path, '/') != 1) continue;
      add({Name::Kind::File, '"' + std::string(path.substr(0, path.rfind('.'))) + '"'});
    }
  }

  void add_dialects() {
    for (const std::string_view name : dsl::dialect_names(api::environment())) {
      add({Name::Kind::Keyword, std::string(name)});
    }
    add({Name::Kind::Keyword, "any"});
  }

  /// A variable's op is not known, but is likely to be one that the declaration names.
  void add_members() {
    std::set<std::string_view> named;
    for (const dsl::Token& token : cursor_.declaration) {
      if (token.kind == dsl::Token::Kind::Word && named.insert(token.text).second) {
        add(ops_.attributes(token.text));
      }
    }
    add_builtins(Role::Function, Name::Kind::Method);
  }

  void add_for_strategy() {
    add_definitions(Space::Step, Name::Kind::Step);
    add({Name::Kind::Function, "sequence", "sequence(*steps)", "Runs each step in turn."});
    add({Name::Kind::Function, "once", "once(*rules)", "Tries the rules once at each node."});
    add({Name::Kind::Function, "fixpoint", "fixpoint(*steps)",
         "Repeats the steps until they change nothing."});
    add_builtins(Role::Pass, Name::Kind::Function);
    add_definitions(Space::Param, Name::Kind::Param);
    add_declaration_keywords();
  }

  void add_for_term() {
    if (cursor_.previous == "(" || cursor_.previous == ",") add(ops_.attributes(cursor_.callee));
    add_definitions(Space::Function, Name::Kind::Function);
    add_definitions(Space::Pattern, Name::Kind::Function);
    add_definitions(Space::Param, Name::Kind::Param);
    add_builtins(cursor_.previous == "do" ? Role::Action : Role::Function, Name::Kind::Function);
    add(ops_.names());
    if (!cursor_.declaration.empty() && cursor_.declaration[0].text == "test") {
      add_words(Name::Kind::Keyword,
                {"input", "let", "given", "expect", "unchanged", "set", "opset", "run"});
    } else {
      add_words(Name::Kind::Keyword, {"match", "where", "let", "rewrite", "replace", "set", "order",
                                      "erase", "for", "if", "do", "fail"});
    }
    add_declaration_keywords();
  }

  void add_declaration_keywords() {
    add_words(Name::Kind::Keyword,
              {"dialect", "import", "param", "fn", "pattern", "op", "rule", "pass", "test"});
  }

  const dsl::Module& module_;
  const Cursor& cursor_;
  Ops ops_;
  std::vector<Name> names_;
  std::set<std::pair<Name::Kind, std::string>> seen_;
};

/// A variable may share its name with a function or an attribute, but is not used as they are.
bool suits(Name::Kind kind, const Cursor& cursor) {
  switch (kind) {
    case Name::Kind::Function:
    case Name::Kind::Method: return cursor.next == "(";
    case Name::Kind::Attribute:
      return cursor.previous == "." ? cursor.next != "(" : cursor.next == "=";
    case Name::Kind::Param:
    case Name::Kind::Step:
    case Name::Kind::Op: return true;
    default: return false;
  }
}

std::optional<Name> imported_at(const Analysis& analysis, const Cursor& cursor) {
  for (const auto& [declaration, module] : analysis.module().imports()) {
    if (declaration->name().span.begin != cursor.token.begin) continue;
    const SourceFile& file = *module->file().source;
    return Name{Name::Kind::File, file.name, std::string(declaration->syntax.span.text()),
                module->file().documentation, Origin::of({&file})};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Name> names_at(const Analysis& analysis, const Cursor& cursor) {
  return Scope(analysis, cursor).gather();
}

std::optional<Name> meaning_at(const Analysis& analysis, const Cursor& cursor) {
  if (cursor.token.kind == dsl::Token::Kind::String) return imported_at(analysis, cursor);
  for (Name& name : names_at(analysis, cursor)) {
    if (name.label != cursor.token.text || !suits(name.kind, cursor)) continue;
    return name.kind == Name::Kind::Op ? Ops(analysis).describe(name.label) : std::move(name);
  }
  return std::nullopt;
}

}  // namespace regraft::tools::lsp
