#include "dsl/check/evident_kinds.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "regraft/detail/binding.h"

namespace regraft::dsl {
namespace {

using Kind = Datum::Kind;

/// Most builtins return a `Datum`, since they may give an unknown, so their C++ types do not tell.
std::optional<Kind> result_of(std::string_view builtin) {
  static const auto kResults = [] {
    std::unordered_map<std::string_view, Kind> results;
    const auto add = [&](Kind kind, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) results.emplace(name, kind);
    };
    add(Kind::Int,
        {"rank", "size", "len", "int", "opset", "position", ".index", ".count", ".find", ".rfind"});
    add(Kind::Float, {"float"});
    add(Kind::Bool,
        {"bool", "known", "is_tuple", "single_use", "is_output", "has_side_effects", "exclusive",
         "is_top_level", "in_function", "has_function", ".startswith", ".endswith"});
    add(Kind::String,
        {"name", "value_name", "op", "device", "str", "repr", "format", ".format", ".join",
         ".replace", ".strip", ".lower", ".upper", ".removeprefix", ".removesuffix"});
    add(Kind::List, {"shape",       "list",   "range",          "reversed",      "enumerate",
                     "zip",         "sorted", "unique",         "inputs",        "outputs",
                     "uses",        "users",  "control_inputs", "control_users", "control_uses",
                     "input_edges", ".split", ".keys",          ".values",       ".items"});
    add(Kind::DType, {"dtype"});
    add(Kind::Type, {"type", "tensor", "tuple", "with_shape"});
    return results;
  }();
  const auto found = kResults.find(builtin);
  return found == kResults.end() ? std::nullopt : std::optional(found->second);
}

/// Whether the kind has a sample.
bool is_plain(Kind kind) {
  using enum Datum::Kind;
  constexpr std::array kPlain = {None, Bool, Int, Float, String, List, DType, Type, Dim};
  return std::ranges::count(kPlain, kind) > 0;
}

Datum sample_of(Kind kind) {
  switch (kind) {
    case Kind::Bool: return true;
    case Kind::Float: return 1.0;
    case Kind::String: return "a";
    case Kind::List: return List();
    case Kind::DType: return DType::F32;
    case Kind::Type: return Type::tuple({});
    case Kind::None: return {};
    default: return 1;
  }
}

/// The ops of which the pattern matches one; empty if it may match anything else.
std::vector<Symbol> ops_of(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::Op && pattern.name != Symbol()) return {pattern.name};
  const bool wraps = pattern.kind == Pattern::Kind::As || pattern.kind == Pattern::Kind::Optional ||
                     pattern.kind == Pattern::Kind::Alternatives;
  if (pattern.kind == Pattern::Kind::Output) return ops_of(pattern.parts[0]);
  if (!wraps) return {};
  std::vector<Symbol> all;
  for (const Pattern& part : pattern.parts) {
    const std::vector<Symbol> ops = ops_of(part);
    if (ops.empty()) return {};
    all.insert(all.end(), ops.begin(), ops.end());
  }
  return all;
}

}  // namespace

EvidentKinds::EvidentKinds(const Rule& rule)
    : assignments_(rule.slot_names.size()), variables_(rule.slot_names.size()) {
  for (const Clause& clause : rule.clauses) count_bindings(clause);
  for (const Clause& clause : rule.clauses) {
    if (clause.kind == Clause::Kind::Match) note(clause.pattern);
  }
  for (const Clause& clause : rule.clauses) note(clause);
}

void EvidentKinds::count_bindings(const Clause& clause) {
  if (clause.kind == Clause::Kind::Let || clause.kind == Clause::Kind::For) {
    count_bindings(clause.target);
  }
  for (const Clause& inner : clause.body) count_bindings(inner);
  for (const Clause& inner : clause.otherwise) count_bindings(inner);
}

void EvidentKinds::count_bindings(const Target& target) {
  if (target.parts.empty()) ++assignments_[target.slot];
  for (const Target& part : target.parts) count_bindings(part);
}

void EvidentKinds::note(const Pattern& pattern) {
  for (const Pattern& part : pattern.parts) note(part);
  if (pattern.kind != Pattern::Kind::As && pattern.kind != Pattern::Kind::Bind &&
      pattern.kind != Pattern::Kind::KeywordRest) {
    return;
  }
  std::vector<Symbol> ops =
      assignments_[pattern.slot] > 0 ? std::vector<Symbol>() : ops_of(pattern);
  std::optional<Evident>& variable = variables_[pattern.slot];
  if (!variable || ops.empty()) {
    variable = Evident{.ops = std::move(ops)};
  } else if (!variable->ops.empty()) {
    variable->ops.insert(variable->ops.end(), ops.begin(), ops.end());
  }
}

void EvidentKinds::note(const Clause& clause) {
  const Slot slot = clause.target.slot;
  if (clause.kind == Clause::Kind::Let && clause.target.parts.empty() && assignments_[slot] == 1 &&
      !variables_[slot]) {
    // A `None` that is given a name is a blank to fill in, for which the rule may well test.
    const Evident evident = of(clause.operands[0]);
    variables_[slot] = evident.kind == Kind::None ? Evident() : evident;
  }
  for (const Clause& inner : clause.body) note(inner);
  for (const Clause& inner : clause.otherwise) note(inner);
}

Evident EvidentKinds::of(const Expr& expr) const {
  if (expr.kind == Expr::Kind::Op) return {.ops = {expr.name}};
  if (expr.kind != Expr::Kind::Variable) return {.kind = kind_of(expr)};
  return expr.slot < variables_.size() ? variables_[expr.slot].value_or(Evident()) : Evident();
}

std::optional<Kind> EvidentKinds::kind_of(const Expr& expr) const {
  switch (expr.kind) {
    case Expr::Kind::Literal:
      // A param may be set to another kind, and the rule may ask which it has.
      if (expr.name != Symbol() || !is_plain(expr.value.kind())) return std::nullopt;
      return expr.value.kind();
    case Expr::Kind::List:
    case Expr::Kind::Comprehension: return Kind::List;
    case Expr::Kind::Format: return Kind::String;
    case Expr::Kind::Not: return Kind::Bool;
    case Expr::Kind::TensorType: return Kind::Type;
    case Expr::Kind::Builtin: return result_of(expr.builtin->name);
    case Expr::Kind::Attribute:
      if (expr.property == Property::Name || expr.property == Property::Device) return Kind::String;
      return std::nullopt;
    case Expr::Kind::Index: {
      const detail::Builtin* const of_what = expr.operands[0].builtin;
      const bool is_dim =
          of_what != nullptr && of_what->name == "shape" && of(expr.operands[1]).kind == Kind::Int;
      return is_dim ? std::optional(Kind::Dim) : std::nullopt;
    }
    case Expr::Kind::Slice: {
      const std::optional<Kind> whole = of(expr.operands[0]).kind;
      return whole == Kind::List || whole == Kind::String ? whole : std::nullopt;
    }
    case Expr::Kind::Binary: {
      const std::optional<Kind> a = of(expr.operands[0]).kind;
      const std::optional<Kind> b = a ? of(expr.operands[1]).kind : std::nullopt;
      const auto result = a && b ? attempt(expr.operators[0], *a, *b) : std::nullopt;
      // Whether a power is whole depends on the sign of the exponent.
      if (!result || expr.operators[0] == Operator::Power) return std::nullopt;
      return result->kind();
    }
    default: return std::nullopt;
  }
}

std::optional<Datum> EvidentKinds::attempt(Operator op, Kind a, Kind b) try {
  return apply(nullptr, op, sample_of(a), sample_of(b));
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace regraft::dsl
