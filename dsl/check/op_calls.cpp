#include "dsl/check/op_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "engine/graph/op_table.h"

namespace regraft::dsl {
namespace {

using Versions = std::span<const OpInfo>;

/// In the order of `Property`, after its None.
constexpr std::array<std::string_view, 3> kProperties = {"name", "device", "type"};

void check_known_to_some_dialect(const Context& context, const Syntax& op) {
  const auto tables = context.workspace().all_tables();
  const auto knows = [&](const auto& table) { return !table->versions(Symbol(op.text)).empty(); };
  if (tables.empty() || std::ranges::any_of(tables, knows)) return;
  context.unknown(op, "op", [&] {
    std::vector<std::string_view> names = context.workspace().ops->names();
    for (const auto& table : tables) std::ranges::copy(table->names(), std::back_inserter(names));
    return names;
  });
}

void check_arity(const Context& context, const Syntax& call, Versions versions, std::size_t least,
                 std::size_t most) {
  std::size_t fewest_taken = SIZE_MAX;
  std::size_t most_taken = 0;
  for (const OpInfo& version : versions) {
    if (version.removed) continue;
    if (!version.has_signature) return;
    fewest_taken = std::min(fewest_taken, version.min_operands());
    most_taken = std::max(most_taken, version.max_operands());
  }
  if (fewest_taken == SIZE_MAX || (least <= most_taken && most >= fewest_taken)) return;
  context.error(call, fmt::format("{} takes {}, not {}", call[0].text,
                                  count_of(fewest_taken, most_taken, "operand"),
                                  least > most_taken ? least : most));
}

/// Why a word that is no attribute of the op may have been taken for one.
std::string advise(Versions versions, std::string_view word) {
  if (std::ranges::count(kProperties, word) != 0) return fmt::format("; did you mean '@{}'?", word);
  std::vector<std::string_view> names;
  for (const OpInfo& version : versions) {
    for (const Port& port : version.operands) {
      if (port.name.str() == word) return "; that is an operand, and operands go by position";
    }
    for (const AttributeInfo& attribute : version.attributes) names.push_back(attribute.name.str());
  }
  return suggest(word, names);
}

bool lists(Versions versions, Symbol attribute) {
  return attribute.str().starts_with('_') || std::ranges::any_of(versions, [&](const OpInfo& op) {
           return op.find_attribute(attribute);
         });
}

bool is_open(Versions versions) { return std::ranges::any_of(versions, &OpInfo::open_attributes); }

std::string lacks(Versions versions, std::string_view attribute, std::string_view advice) {
  return fmt::format("{} has no attribute '{}'{}", versions[0].name.str(), attribute, advice);
}

void check_attribute(const Context& context, Versions versions, const Syntax& label) {
  if (label.is(Syntax::Kind::Property) || lists(versions, Symbol(label.text))) return;
  const std::string advice = advise(versions, label.text);
  if (!is_open(versions)) {
    context.error(label, lacks(versions, label.text, advice));
  } else if (!advice.empty() && label.is(Syntax::Kind::Name)) {
    context.diagnostics().warning(label.span, lacks(versions, label.text, advice));
  }
}

}  // namespace

void check_op_call(const Context& context, const Syntax& call, std::size_t least,
                   std::size_t most) {
  const Workspace& workspace = context.workspace();
  if (workspace.ops == nullptr) return;
  const Syntax& op = call[0];
  const Versions versions = workspace.ops->versions(Symbol(op.text));
  const bool generic = !workspace.has_dialect || context.module().is_generic();
  if (versions.empty()) {
    if (op.is(Syntax::Kind::QualifiedName)) return;
    if (generic) {
      check_known_to_some_dialect(context, op);
    } else {
      context.unknown(op, "op", [&] { return workspace.ops->names(); });
    }
    return;
  }
  // One name can be different ops in two dialects, and a generic file may mean the other.
  if (generic && workspace.has_dialect) return;
  check_arity(context, call, versions, least, most);
  for (const Syntax& argument : call.from(1)) {
    if (argument.is(Syntax::Kind::Keyword)) check_attribute(context, versions, argument[0]);
  }
}

void check_attribute_of(const Context& context, std::span<const Symbol> ops, Symbol attribute,
                        const Span& span) {
  const Workspace& workspace = context.workspace();
  if (workspace.ops == nullptr || !workspace.has_dialect || context.module().is_generic()) return;
  std::string message;
  bool is_misspelt = false;
  bool may_have_it = false;
  for (const Symbol op : ops) {
    const Versions versions = workspace.ops->versions(op);
    if (versions.empty() || lists(versions, attribute)) return;
    may_have_it |= is_open(versions);
    if (is_misspelt) continue;
    const std::string advice = advise(versions, attribute.str());
    is_misspelt = !advice.empty();
    message = lacks(versions, attribute.str(), advice);
  }
  // A name that is like none of the op's may be a mark that one rule leaves for another.
  const bool is_quoted = span.text().find(fmt::format(".{}", attribute.str())) == std::string::npos;
  if (is_misspelt && !may_have_it) {
    context.diagnostics().error(span, message);
  } else if (!ops.empty() && (!may_have_it || (is_misspelt && !is_quoted))) {
    context.diagnostics().warning(span, message);
  }
}

Property lower_property(const Context& context, const Syntax& word) {
  const auto* const found = std::ranges::find(kProperties, word.text);
  if (found != kProperties.end()) return static_cast<Property>(found - kProperties.begin() + 1);
  context.error(
      word, fmt::format("unknown property '@{}'; a node has @name, @device and @type", word.text));
  return Property::None;
}

void check_argument_order(const Context& context, const Syntax& call) {
  std::map<std::pair<bool, std::string_view>, Span> given;
  bool after_keyword = false;
  for (const Syntax& argument : call.from(1)) {
    if (argument.is(Syntax::Kind::Keyword)) {
      const Syntax& label = argument[0];
      const auto [first, added] =
          given.try_emplace({label.is(Syntax::Kind::Property), label.text}, label.span);
      if (!added) {
        context.diagnostics().error(label.span, fmt::format("'{}' is given twice", label.text),
                                    first->second, "it is also given here");
      }
    }
    if (argument.is(Syntax::Kind::Keyword) || argument.is(Syntax::Kind::KeywordSplice)) {
      after_keyword = true;
    } else if (after_keyword) {
      context.error(argument, "this must come before the arguments that have names");
    }
  }
}

}  // namespace regraft::dsl
