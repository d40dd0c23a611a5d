// What the writer and the reader of an image agree on.
//
// An image is made of pieces, each of which can be read alone: a source file, a function, a rule,
// an op, a table, a program. A piece is named by its number, and a pointer is written as the piece
// that holds its target. The image starts with the offset of each piece, in four bytes. Piece 0 is
// the directory, which lists the tables and then the programs by name.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "engine/program/program.h"
#include "engine/program/rule_outline.h"
#include "regraft/op_info.h"

namespace regraft::dsl::image {

using Piece = std::uint32_t;
inline constexpr Piece kDirectory = 0;
/// Nothing points to the directory, so its number stands for null.
inline constexpr Piece kNoPiece = kDirectory;

/// The later ones are numbered in the order that a process meets them, so they go by name.
inline constexpr DType kLastFixedDType = DType::String;

enum class TypeForm : std::uint8_t { Unknown, Unranked, Ranked, Tuple, Container };

struct Entry {
  std::string_view name;
  Piece piece = kNoPiece;
};
using Listing = std::vector<Entry>;

template <class Given, class Record>
concept Is = std::same_as<std::remove_const_t<Given>, Record>;

// A record is its members in order. They are bound and not picked, so that a record that gains a
// member does not compile until it is listed here.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and names.
#define REGRAFT_MEMBERS(Record, ...)         \
  auto members_of(Is<Record> auto& record) { \
    auto& [__VA_ARGS__] = record;            \
    return std::tie(__VA_ARGS__);            \
  }
// NOLINTEND(bugprone-macro-parentheses)

REGRAFT_MEMBERS(Entry, name, piece)
REGRAFT_MEMBERS(SourceFile, name, text, is_shipped)
REGRAFT_MEMBERS(Span, file, begin, end)
REGRAFT_MEMBERS(Attribute, name, value)
REGRAFT_MEMBERS(FunctionRef, name, attributes)
REGRAFT_MEMBERS(Target, span, slot, parts, starred)
REGRAFT_MEMBERS(Expr, kind, property, slot, name, value, operands, operators, function, builtin,
                target, span)
REGRAFT_MEMBERS(Pattern, kind, property, slot, name, value, tolerance, parts, span)
REGRAFT_MEMBERS(Clause, kind, property, name, pattern, target, operands, body, otherwise, span)
REGRAFT_MEMBERS(Function, name, parameter_count, slot_count, body, span)
REGRAFT_MEMBERS(Rule, name, documentation, slot_names, clauses, span)
REGRAFT_MEMBERS(RuleKey, ops, number, attribute)
REGRAFT_MEMBERS(Strategy, kind, rule, outline, builtin, arguments, steps, span)
REGRAFT_MEMBERS(Param, name, documentation, value)
REGRAFT_MEMBERS(Port, name, dtype, type_variable, optional, variadic, count, ref)
REGRAFT_MEMBERS(AttributeInfo, name, kind, default_value, required)
REGRAFT_MEMBERS(TypeConstraint, variable, allowed)
REGRAFT_MEMBERS(Fact, name, function)
REGRAFT_MEMBERS(OpInfo, name, since, removed, pure, commutative, has_signature, open_attributes,
                operands, outputs, attributes, constraints, facts)

#undef REGRAFT_MEMBERS

template <class T>
concept Record = requires(T& record) {
  members_of(record);
};

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;

}  // namespace regraft::dsl::image
