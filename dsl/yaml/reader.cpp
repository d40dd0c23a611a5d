// docs/rules.schema.json describes the same keys to editors.
#include "dsl/yaml/reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <span>
#include <unordered_map>

#include "dsl/lower/literals.h"
#include "dsl/parse/comments.h"
#include "dsl/parse/parser.h"
#include "dsl/yaml/document.h"
#include "regraft/limits.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;
using Shape = YamlNode::Kind;
using Keys = std::initializer_list<std::string_view>;

struct Field {
  const YamlNode* key = nullptr;
  const YamlNode* value = nullptr;

  const std::string& name() const { return key->text; }
};
using Fields = std::vector<Field>;

const YamlNode* value_of(const Fields& fields, std::string_view key) {
  const auto found = std::ranges::find(fields, key, &Field::name);
  return found == fields.end() ? nullptr : found->value;
}

/// A sequence's elements, or else the node itself.
std::vector<const YamlNode*> one_or_more(const YamlNode& node) {
  return node.is(Shape::Sequence) ? node.children : std::vector{&node};
}

Syntax leaf(Kind kind, const YamlNode& node, std::string text) {
  return {.kind = kind, .span = node.span, .text = std::move(text)};
}

template <class... Children>
Syntax tree(Kind kind, const Span& span, Children... children) {
  Syntax syntax{.kind = kind, .span = span};
  (syntax.children.push_back(std::move(children)), ...);
  return syntax;
}

/// A map's keys have no order, so a condition written above a `let` that it needs waits for it.
void put_conditions_after_their_names(std::vector<Syntax>& clauses) {
  const auto lets = std::ranges::find(clauses, Kind::Let, &Syntax::kind);
  const auto lets_end =
      std::find_if(lets, clauses.end(), [](const Syntax& clause) { return !clause.is(Kind::Let); });
  const auto needs_a_let = [&](const Syntax& clause) {
    return clause.is(Kind::Where) && std::any_of(lets, lets_end, [&](const Syntax& let) {
             const auto names = let[0].is(Kind::List) ? let[0].from(0) : std::span(&let[0], 1);
             return std::ranges::any_of(
                 names, [&](const Syntax& name) { return clause.count_mentions(name.text) != 0; });
           });
  };
  std::rotate(std::find_if(clauses.begin(), lets, needs_a_let), lets, lets_end);
}

class YamlReader {
 public:
  YamlReader(const SourceFile& source, Diagnostics& diagnostics)
      : source_(source), diagnostics_(diagnostics) {}

  SyntaxFile read(const YamlNode& root) && {
    for (const Field& section : fields(root, {"dialect", "imports", "params", "functions",
                                              "patterns", "ops", "rules", "passes", "tests"})) {
      read_section(section.name(), *section.value);
    }
    return std::move(file_);
  }

 private:
  void read_section(std::string_view name, const YamlNode& node) {
    if (name == "dialect") {
      declare(node, [&] { return Declaration{tree(Kind::Dialect, node.span, word(node))}; });
    } else if (name == "imports" || name == "ops" || name == "rules" || name == "tests") {
      if (node.is(Shape::Null) || !expect(node, Shape::Sequence, "a list")) return;
      for (const YamlNode* item : node.children) {
        declare(*item, [&] { return listed(name, *item); });
      }
    } else {
      for (const Field& field : fields(node)) {
        declare(*field.key, [&] { return named(name, field); });
      }
    }
  }

  /// Adds what `read` gives. If that meets an error, only the name is kept.
  void declare(const YamlNode& node, const auto& read) {
    const std::size_t errors = diagnostics_.error_count();
    Declaration declaration = read();
    if (diagnostics_.error_count() != errors) {
      declaration.syntax.kind = Kind::Broken;
      declaration.syntax.children.resize(1);
    } else if (declaration.documentation.empty()) {
      std::string_view before = std::string_view(source_.text).substr(0, node.span.begin);
      if (before.ends_with("- ")) before.remove_suffix(2);
      declaration.documentation = comment_above(before);
    }
    file_.declarations.push_back(std::move(declaration));
  }

  // The shapes of YAML.

  bool expect(const YamlNode& node, Shape shape, std::string_view wanted) {
    constexpr std::array<std::string_view, 4> kFound = {"nothing", "text", "a list", "a map"};
    if (node.is(shape)) return true;
    diagnostics_.error(node.span, fmt::format("expected {}, found {}", wanted,
                                              kFound[static_cast<std::size_t>(node.kind)]));
    return false;
  }

  /// A map's entries. Any key will do if none is `allowed`.
  Fields fields(const YamlNode& map, Keys allowed = {}) {
    Fields all;
    if (map.is(Shape::Null) || !expect(map, Shape::Map, "a map")) return all;
    std::unordered_map<std::string_view, Span> seen;
    for (std::size_t i = 0; i + 1 < map.children.size(); i += 2) {
      const YamlNode& key = *map.children[i];
      if (!expect(key, Shape::Scalar, "a key")) continue;
      if (allowed.size() != 0 && std::ranges::count(allowed, key.text) == 0) {
        std::string advice = suggest(key.text, allowed);
        if (advice.empty()) {
          advice = fmt::format("; the keys here are {}", fmt::join(std::span(allowed), ", "));
        }
        diagnostics_.error(key.span, fmt::format("unknown key '{}'{}", key.text, advice));
      } else if (const auto [first, added] = seen.try_emplace(key.text, key.span); !added) {
        diagnostics_.error(key.span, fmt::format("the key '{}' is given twice", key.text),
                           first->second, "it is also given here");
      } else {
        all.push_back({&key, map.children[i + 1]});
      }
    }
    return all;
  }

  /// As `fields`, for a map that must have the first of `allowed`.
  Fields record(const YamlNode& map, Keys allowed) {
    const std::size_t errors = diagnostics_.error_count();
    Fields all = fields(map, allowed);
    if (diagnostics_.error_count() == errors && value_of(all, *allowed.begin()) == nullptr) {
      diagnostics_.error(map.span, fmt::format("this needs the key '{}'", *allowed.begin()));
    }
    return all;
  }

  std::string text(const YamlNode* node) {
    return node != nullptr && expect(*node, Shape::Scalar, "text") ? node->text : "";
  }

  std::string documentation(const Fields& all) {
    const std::string lines = text(value_of(all, "doc"));
    return lines.substr(0, lines.find_last_not_of('\n') + 1);
  }

  // Text in the rule language. After an error each gives an Absent.

  Syntax parsed(Production production, const YamlNode& node, std::string_view wanted) {
    if (!expect(node, Shape::Scalar, wanted)) return {};
    return parse(production, {&source_, node.text, node.offsets}, diagnostics_).value_or(Syntax());
  }

  Syntax word(const YamlNode& node) { return parsed(Production::Name, node, "a name"); }
  Syntax term(const YamlNode& node) { return parsed(Production::Term, node, "an expression"); }
  Syntax string(const YamlNode& node) { return leaf(Kind::String, node, text(&node)); }

  /// A term, or a list of terms that YAML has taken for its own.
  Syntax expression(const YamlNode& node) {
    if (!node.is(Shape::Sequence)) return term(node);
    Syntax list = tree(Kind::List, node.span);
    for (const YamlNode* element : node.children) list.children.push_back(term(*element));
    return list;
  }

  /// A param's value, which is typed as YAML types it.
  Syntax value(const YamlNode& node, std::size_t depth = 0) {
    if (node.is(Shape::Null)) return leaf(Kind::Name, node, "None");
    if (node.is(Shape::Sequence) && depth < limits::kNesting) {
      Syntax list = tree(Kind::List, node.span);
      for (const YamlNode* item : node.children) list.children.push_back(value(*item, depth + 1));
      return list;
    }
    if (!expect(node, Shape::Scalar, "a value") || !node.plain) {
      return leaf(Kind::String, node, node.text);
    }
    if (boost::iequals(node.text, "true")) return leaf(Kind::Name, node, "True");
    if (boost::iequals(node.text, "false")) return leaf(Kind::Name, node, "False");
    if (node.text == "None" || find_dtype(node.text)) return leaf(Kind::Name, node, node.text);
    return leaf(parse_number(node.text) ? Kind::Number : Kind::String, node, node.text);
  }

  // Declarations.

  Declaration listed(std::string_view section, const YamlNode& item) {
    if (section == "ops") return {parsed(Production::Op, item, "an op's declaration")};
    if (section == "imports") return import(item);
    return section == "rules" ? rule(item) : test(item);
  }

  Declaration import(const YamlNode& item) {
    if (!item.is(Shape::Map)) return {tree(Kind::Import, item.span, string(item))};
    Syntax syntax = tree(Kind::Import, item.span);
    const Fields all = record(item, {"path", "as"});
    if (const YamlNode* path = value_of(all, "path")) syntax.children.push_back(string(*path));
    if (const YamlNode* name = value_of(all, "as")) syntax.children.push_back(word(*name));
    return {std::move(syntax)};
  }

  /// `head: body`, or `head: {value: body, doc: ...}`.
  Declaration named(std::string_view section, const Field& field) {
    const bool has_parameters = section == "functions" || section == "patterns";
    Declaration declaration{has_parameters ? parsed(Production::Head, *field.key, "a name")
                                           : tree(Kind::Param, field.key->span, word(*field.key))};
    const YamlNode* body = field.value;
    if (body->is(Shape::Map)) {
      const Fields all = record(*body, {"value", "doc"});
      declaration.documentation = documentation(all);
      body = value_of(all, "value");
      if (body == nullptr) return declaration;
    }
    Syntax& syntax = declaration.syntax;
    syntax.children.push_back(section == "params" ? value(*body) : expression(*body));
    if (section == "functions") syntax.kind = Kind::Function;
    if (section == "patterns") syntax.kind = Kind::Pattern;
    if (section == "passes") syntax.kind = Kind::Pass;
    return declaration;
  }

  /// One clause of this kind for each `name: value` of a map, or of a list of maps.
  void add_assignments(Kind kind, const YamlNode& node, std::vector<Syntax>& clauses) {
    for (const YamlNode* map : one_or_more(node)) {
      for (const auto& [key, assigned] : fields(*map)) {
        Span span = key->span;
        span.end = std::max(span.end, assigned->span.end);
        Syntax name = kind == Kind::Let ? parsed(Production::Target, *key, "a name") : word(*key);
        clauses.push_back(tree(kind, span, std::move(name),
                               kind == Kind::Set ? value(*assigned) : expression(*assigned)));
      }
    }
  }

  void add_terms(Kind kind, const YamlNode& node, std::vector<Syntax>& clauses) {
    for (const YamlNode* item : one_or_more(node)) {
      Syntax operand = term(*item);
      const Span span = operand.span;
      clauses.push_back(tree(kind, span, std::move(operand)));
    }
  }

  Declaration rule(const YamlNode& item) {
    const Fields all = record(item, {"name", "doc", "match", "where", "let", "rewrite", "do"});
    Syntax block = tree(Kind::Block, item.span);
    std::vector<Syntax>& clauses = block.children;
    if (const YamlNode* match = value_of(all, "match")) add_terms(Kind::Match, *match, clauses);
    for (const Field& field : all) {
      if (field.name() == "where") add_terms(Kind::Where, *field.value, clauses);
      if (field.name() == "let") add_assignments(Kind::Let, *field.value, clauses);
    }
    put_conditions_after_their_names(clauses);
    if (const YamlNode* further = value_of(all, "do")) {
      for (const YamlNode* lines : one_or_more(*further)) {
        std::ranges::move(parsed(Production::Clauses, *lines, "clauses").children,
                          std::back_inserter(clauses));
      }
    }
    if (const YamlNode* rewrite = value_of(all, "rewrite")) {
      clauses.push_back(tree(Kind::Rewrite, rewrite->span, expression(*rewrite)));
    }
    const YamlNode* name = value_of(all, "name");
    return {tree(Kind::Rule, item.span, name != nullptr ? word(*name) : Syntax(), std::move(block)),
            documentation(all)};
  }

  /// A test's `given` or `expect`.
  Syntax side(Kind kind, const YamlNode& node) {
    const bool expected = kind == Kind::Expect;
    if (expected && node.text == "unchanged") {
      return tree(kind, node.span, leaf(Kind::Flag, node, node.text));
    }
    if (!node.is(Shape::Map)) return tree(kind, node.span, expression(node));
    const Fields all =
        expected ? fields(node, {"text", "file", "error"}) : fields(node, {"text", "file"});
    if (node.children.size() != 2) diagnostics_.error(node.span, "expected exactly one key");
    if (all.empty()) return {};
    return tree(kind, node.span, leaf(Kind::Flag, node, all[0].name()), string(*all[0].value));
  }

  Declaration test(const YamlNode& item) {
    const Fields all =
        record(item, {"name", "inputs", "let", "set", "opset", "run", "given", "expect"});
    Syntax block = tree(Kind::Block, item.span);
    std::vector<Syntax>& clauses = block.children;
    if (const auto* node = value_of(all, "inputs")) add_assignments(Kind::Input, *node, clauses);
    if (const auto* node = value_of(all, "let")) add_assignments(Kind::Let, *node, clauses);
    if (const auto* node = value_of(all, "set")) add_assignments(Kind::Set, *node, clauses);
    if (const auto* node = value_of(all, "run")) add_terms(Kind::Run, *node, clauses);
    if (const auto* node = value_of(all, "opset")) {
      clauses.push_back(tree(Kind::Opset, node->span, leaf(Kind::Number, *node, text(node))));
    }
    if (const auto* node = value_of(all, "given")) clauses.push_back(side(Kind::Given, *node));
    if (const auto* node = value_of(all, "expect")) clauses.push_back(side(Kind::Expect, *node));
    const YamlNode* name = value_of(all, "name");
    return {
        tree(Kind::Test, item.span, name != nullptr ? string(*name) : Syntax(), std::move(block))};
  }

  const SourceFile& source_;
  Diagnostics& diagnostics_;
  SyntaxFile file_;
};

}  // namespace

SyntaxFile read_yaml(const SourceFile& file, Diagnostics& diagnostics) {
  std::deque<YamlNode> nodes;
  const YamlNode* root = parse_yaml(file, nodes, diagnostics);
  return root != nullptr ? YamlReader(file, diagnostics).read(*root) : SyntaxFile();
}

}  // namespace regraft::dsl
