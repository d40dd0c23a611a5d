#include "formats/hlo/syntax/attributes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "formats/hlo/syntax/instruction.h"
#include "formats/hlo/syntax/literals.h"
#include "formats/hlo/syntax/quoting.h"
#include "formats/hlo/syntax/replica_groups.h"
#include "regraft/characters.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

using Kind = Datum::Kind;

struct Key {
  std::string_view name;
  Syntax syntax;
};

constexpr std::array kKeys = std::to_array<Key>({
    {"metadata", Syntax::Raw},
    {"async_execution_thread", Syntax::Quoted},
    {"backend_config", Syntax::Config},
    {"body", Syntax::Computation},
    {"branch_computations", Syntax::Computations},
    {"called_computations", Syntax::Computations},
    {"calls", Syntax::Computation},
    {"condition", Syntax::Computation},
    {"custom_call_target", Syntax::Quoted},
    {"epsilon", Syntax::Float},
    {"false_computation", Syntax::Computation},
    {"frontend_attributes", Syntax::Raw},
    {"infeed_config", Syntax::Quoted},
    {"operand_layout_constraints", Syntax::Raw},
    {"operand_precision", Syntax::Enumerators},
    {"origin", Syntax::Raw},
    {"outfeed_config", Syntax::Quoted},
    {"output_to_operand_aliasing", Syntax::Raw},
    {"replica_groups", Syntax::ReplicaGroups},
    {"scatter", Syntax::Computation},
    {"select", Syntax::Computation},
    {"sharding", Syntax::Raw},
    {"slice", Syntax::Slice},
    {"statistics", Syntax::Raw},
    {"to_apply", Syntax::Computation},
    {"true_computation", Syntax::Computation},
    {"window", Syntax::Raw},
});

using MaybeDatum = std::optional<Datum>;

template <class ReadElement>
MaybeDatum read_list(Scanner& scanner, ReadElement read_element) {
  if (!scanner.accept('{')) return std::nullopt;
  List elements;
  while (!scanner.accept('}')) {
    if (!elements.empty() && !scanner.accept(',')) return std::nullopt;
    MaybeDatum element = read_element(scanner);
    if (!element) return std::nullopt;
    elements.push_back(std::move(*element));
  }
  return elements;
}

MaybeDatum read_integers(Scanner& scanner) {
  if (scanner.peek() == '{') return read_list(scanner, read_integers);
  if (scanner.accept_word("true")) return true;
  if (scanner.accept_word("false")) return false;
  if (const auto number = scanner.integer()) return *number;
  return std::nullopt;
}

MaybeDatum read_enumerator(Scanner& scanner) {
  const std::string_view word = scanner.word();
  return word.empty() ? MaybeDatum() : word;
}

MaybeDatum read_range(Scanner& scanner) {
  List range;
  if (!scanner.accept('[')) return std::nullopt;
  do {
    const auto number = scanner.integer();
    if (!number) return std::nullopt;
    range.emplace_back(*number);
  } while (scanner.accept(':'));
  if (range.size() == 2) range.emplace_back(1);
  if (range.size() != 3 || !scanner.accept(']')) return std::nullopt;
  return range;
}

MaybeDatum read_float(Scanner& scanner) {
  const std::optional<float> number = parse_whole<float>(scanner.chunk());
  return number ? MaybeDatum(Datum::single(*number)) : std::nullopt;
}

MaybeDatum read_structure(Scanner& scanner, Syntax syntax) {
  if (is_quote(scanner.peek())) return unquote(scanner.string());
  switch (syntax) {
    case Syntax::Plain:
    case Syntax::ReplicaGroups: return read_integers(scanner);
    case Syntax::Float: return read_float(scanner);
    case Syntax::Enumerators: return read_list(scanner, read_enumerator);
    case Syntax::Slice: return read_list(scanner, read_range);
    default: return std::nullopt;
  }
}

/// Whether `text`, written as it is, would be read back as this attribute's value and no more.
bool stands_alone(std::string_view key, std::string_view text) {
  try {
    Scanner scanner(text);
    return read_value(scanner, key).size() == text.size();
  } catch (const Error&) {
    return false;
  }
}

void print_text(std::string& out, std::string_view key, const std::string& text) {
  const Syntax syntax = syntax_of(key);
  const bool is_braced = text.starts_with('{') && text.ends_with('}');
  const bool may_be_bare = syntax == Syntax::Plain || (syntax != Syntax::Quoted && is_braced);
  if (may_be_bare && !is_quote(text[0]) && stands_alone(key, text)) {
    out += text;
  } else if (syntax == Syntax::Plain || syntax == Syntax::Quoted || syntax == Syntax::Config) {
    print_quoted(out, text);
  } else {
    throw Error(fmt::format("expected HLO text in balanced braces, found '{}'", text));
  }
}

template <class PrintElement>
void print_list(std::string& out, const Datum& list, std::string_view separator,
                PrintElement print_element) {
  out += '{';
  for (const Datum& element : list.as_list()) {
    if (&element != list.as_list().data()) out += separator;
    print_element(out, element);
  }
  out += '}';
}

void print_integer(std::string& out, std::int64_t number) {
  const fmt::format_int digits(number);
  out.append(digits.data(), digits.size());
}

void print_range(std::string& out, const Datum& range) {
  const List& bounds = range.as_list();
  if (bounds.size() != 3) throw Error("expected [start, limit, stride] for each dimension");
  out += '[';
  print_integer(out, bounds[0].as_int());
  out += ':';
  print_integer(out, bounds[1].as_int());
  if (bounds[2].as_int() != 1) {
    out += ':';
    print_integer(out, bounds[2].as_int());
  }
  out += ']';
}

void print_plain(std::string& out, const Datum& value) {
  switch (value.kind()) {
    case Kind::Bool: out += value.as_bool() ? "true" : "false"; return;
    case Kind::Int: return print_integer(out, value.as_int());
    case Kind::Float:
      return print_float(out, value.as_float(), value.is_single() ? DType::F32 : DType::F64);
    case Kind::String:
      if (Scanner(value.as_string()).word() != value.as_string()) {
        return print_quoted(out, value.as_string());
      }
      out += value.as_string();
      return;
    case Kind::List: return print_list(out, value, ",", print_plain);
    default: throw Error(fmt::format("HLO cannot spell {}", describe(value.kind())));
  }
}

}  // namespace

Syntax syntax_of(std::string_view key) {
  // Few keys have one length.
  static const auto by_length = [] {
    std::vector<std::vector<Key>> lists;
    for (const Key& known : kKeys) {
      lists.resize(std::max(lists.size(), known.name.size() + 1));
      lists[known.name.size()].push_back(known);
    }
    return lists;
  }();
  if (key.size() >= by_length.size()) return Syntax::Plain;
  const auto found = std::ranges::find(by_length[key.size()], key, &Key::name);
  return found == by_length[key.size()].end() ? Syntax::Plain : found->syntax;
}

const CommonAttribute* find_common(std::string_view key) {
  const auto* const found = std::ranges::find(kCommonAttributes, key, &CommonAttribute::name);
  return found == kCommonAttributes.end() ? nullptr : found;
}

std::vector<Alias> read_aliases(std::string_view text) {
  std::vector<Alias> aliases;
  Scanner scanner(text);
  scanner.expect('{');
  while (!scanner.accept('}')) {
    Alias& alias = aliases.emplace_back();
    alias.output_part = scanner.bracketed();
    scanner.expect(':');
    scanner.expect('(');
    alias.operand = scanner.count("an operand's number");
    scanner.expect(',');
    alias.operand_part = scanner.bracketed();
    scanner.expect(')');
    scanner.accept(',');
  }
  return aliases;
}

Datum decode_value(Syntax syntax, std::string_view text) {
  Scanner scanner(text);
  MaybeDatum value = read_structure(scanner, syntax);
  if (value && scanner.at_end()) return std::move(*value);
  return syntax == Syntax::ReplicaGroups ? expand_replica_groups(text) : text;
}

void print_value(std::string& out, std::string_view key, const Datum& value) {
  if (value.is(Kind::String)) return print_text(out, key, value.as_string());
  switch (syntax_of(key)) {
    case Syntax::Quoted:
    case Syntax::Raw:
    case Syntax::Config:
      throw Error(fmt::format("expected a string, found {}", describe(value.kind())));
    case Syntax::Slice: return print_list(out, value, ", ", print_range);
    default: return print_plain(out, value);
  }
}

}  // namespace regraft::hlo
