#include "dsl/lower/patterns.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "dsl/check/op_calls.h"
#include "dsl/lower/expressions.h"
#include "dsl/lower/literals.h"
#include "engine/graph/op_table.h"
#include "regraft/plugin.h"

namespace regraft::dsl {
namespace {

using Kind = Syntax::Kind;

/// What a pattern is matched against.
enum class Subject : std::uint8_t {
  Value,
  Data,    ///< An attribute or a tensor.
  Number,  ///< An attribute that is declared to hold numbers, or an index.
  Either,  ///< The body of a named pattern that is checked by itself.
};

bool is_data(Subject subject) { return subject == Subject::Data || subject == Subject::Number; }

/// The rule's own text, or one use of a named pattern.
struct Frame {
  Context context;
  const Definition* definition = nullptr;
  /// The use, and the frame in which that stands. Null if the definition is checked by itself.
  const Syntax* call = nullptr;
  Frame* caller = nullptr;
  std::unordered_map<std::string_view, Slot> private_slots;

  /// The pattern given for this name, if it is a parameter.
  const Syntax* argument(std::string_view name) const {
    if (call == nullptr) return nullptr;
    const auto& parameters = definition->syntax()[1].children;
    const auto found = std::ranges::find(parameters, name, &Syntax::text);
    return found == parameters.end() ? nullptr : &(*call)[found - parameters.begin() + 1];
  }

  bool is_parameter(std::string_view name) const {
    return definition != nullptr &&
           std::ranges::count(definition->syntax()[1].children, name, &Syntax::text) != 0;
  }
};

Pattern wrap(Pattern::Kind kind, const Span& span, Pattern part) {
  Pattern pattern{.kind = kind, .span = span};
  pattern.parts.push_back(std::move(part));
  return pattern;
}

/// `part as slot`. An absent operand binds nothing, so a `?` stays outermost.
Pattern named(Pattern part, Slot slot, const Span& span) {
  if (part.kind == Pattern::Kind::Optional) {
    part.parts[0] = named(std::move(part.parts[0]), slot, span);
    return part;
  }
  if (part.kind == Pattern::Kind::Any) {
    return {.kind = Pattern::Kind::Bind, .slot = slot, .span = span};
  }
  Pattern pattern = wrap(Pattern::Kind::As, span, std::move(part));
  pattern.slot = slot;
  return pattern;
}

/// An element type beyond `bool` and the usual numbers, such as `token` or `i2`: a likely name for
/// a variable in a rule whose author has never met the type.
bool is_rare_dtype(std::string_view word) {
  constexpr int kByte = 8;
  const std::optional<DType> dtype = find_dtype(word);
  return dtype && (*dtype > DType::F64 || bit_width(*dtype) < kByte);
}

class PatternLowerer {
 public:
  explicit PatternLowerer(Scope& scope) : scope_(scope) {}

  Pattern lower(Frame& frame, const Syntax& term, Subject subject) {
    if (expansions_ > 0 && !frame.context.may_expand(term, depth_)) return {};
    ++depth_;
    Pattern pattern = dispatch(frame, term, subject);
    --depth_;
    return pattern;
  }

 private:
  Pattern dispatch(Frame& frame, const Syntax& term, Subject subject) {
    switch (term.kind) {
      case Kind::Name: return name(frame, term, subject);
      case Kind::As: {
        Pattern part = lower(frame, term[0], subject);
        return named(std::move(part), binding(frame, term[1]), term.span);
      }
      case Kind::Optional:
        return compose(Pattern::Kind::Optional, frame, term, term.children, subject);
      case Kind::Alternatives:
        return compose(Pattern::Kind::Alternatives, frame, term, term.children, subject);
      case Kind::List: return list(frame, term, subject);
      case Kind::Call: return call(frame, term, subject);
      case Kind::Subscript:
        return is_data(subject) || is_constant(frame, term[0]) ? computed(frame, term, subject)
                                                               : output(frame, term);
      case Kind::QualifiedName: return refuse_bare_op(frame, term);
      case Kind::Or: return refuse(frame, term, "write '|' between alternative patterns");
      case Kind::Splice:
        return refuse(frame, term, "'*' can only stand among operands or in a list");
      default: return computed(frame, term, subject);
    }
  }

  Pattern compose(Pattern::Kind kind, Frame& frame, const Syntax& term,
                  std::span<const Syntax> parts, Subject subject) {
    Pattern pattern{.kind = kind, .span = term.span};
    pattern.parts.reserve(parts.size());
    for (const Syntax& part : parts) pattern.parts.push_back(lower(frame, part, subject));
    return pattern;
  }

  static Pattern refuse(const Frame& frame, const Syntax& term, std::string_view message) {
    frame.context.error(term, message);
    return {.span = term.span};
  }

  static Pattern refuse_bare_op(const Frame& frame, const Syntax& op) {
    return refuse(frame, op,
                  fmt::format("'{0}' is taken for an op, which needs its operands, as in {0}(*_); "
                              "a variable starts with a small letter",
                              op.text));
  }

  bool is_variable(const Frame& frame, std::string_view word) const {
    if (frame.definition == nullptr) return scope_.has(word);
    return frame.is_parameter(word) || frame.private_slots.contains(word);
  }

  bool is_constant(const Frame& frame, const Syntax& term) const {
    return term.is(Kind::Name) && !is_variable(frame, term.text) &&
           named_value(frame.context, term).has_value();
  }

  /// No operand or number is an element type, so there the rare ones are names like any other.
  bool is_free_for_a_value(const Frame& frame, const Syntax& name) const {
    return !is_constant(frame, name) ||
           (is_rare_dtype(name.text) && frame.context.find(Space::Param, name) == nullptr);
  }

  Slot slot_of(Frame& frame, const Syntax& variable) {
    if (frame.definition != nullptr) {
      const auto [entry, added] = frame.private_slots.try_emplace(variable.text, scope_.size());
      if (added) scope_.add_hidden();
      return entry->second;
    }
    if (const auto bound = scope_.use(variable.text)) return *bound;
    return scope_.bind(variable.text, variable.span);
  }

  /// The slot of the name after `as` or `**`.
  Slot binding(Frame& frame, const Syntax& variable) {
    if (!variable.is(Kind::Name)) {
      frame.context.error(variable, "expected a name to bind");
    } else if (const Syntax* argument = frame.argument(variable.text)) {
      return argument->is_name("_") ? slot_of(frame, variable) : binding(*frame.caller, *argument);
    } else if (!is_free_for_a_value(frame, variable)) {
      frame.context.error(variable, fmt::format("'{}' has a value already, so a pattern cannot "
                                                "bind it; choose another name",
                                                variable.text));
    } else if (variable.text != "_") {
      check_variable_name(frame.context, variable);
      return slot_of(frame, variable);
    }
    return scope_.add_hidden();
  }

  Pattern name(Frame& frame, const Syntax& term, Subject subject) {
    if (term.text == "_") return {.span = term.span};
    if (const Syntax* argument = frame.argument(term.text)) {
      Pattern given = lower(*frame.caller, *argument, subject);
      const bool is_one_value = given.kind == Pattern::Kind::Bind ||
                                frame.definition->syntax()[2].count_mentions(term.text) == 1;
      if (is_one_value) return given;
      return named(std::move(given), slot_of(frame, term), argument->span);
    }
    if (subject == Subject::Data ? is_constant(frame, term) : !is_free_for_a_value(frame, term)) {
      return equal(frame, term, *named_value(frame.context, term), subject);
    }
    if (is_op_name(term.text)) {
      slot_of(frame, term);  // Its uses are not errors too.
      return refuse_bare_op(frame, term);
    }
    return {.kind = Pattern::Kind::Bind, .slot = slot_of(frame, term), .span = term.span};
  }

  static Pattern equal(const Frame& frame, const Syntax& term, Datum value, Subject subject) {
    if (value.is_none()) {  // Only what is absent: an option whose part never matches.
      return wrap(Pattern::Kind::Optional, term.span,
                  {.kind = Pattern::Kind::Alternatives, .span = term.span});
    }
    if (subject == Subject::Value && value.is(Datum::Kind::Type)) {
      return refuse(frame, term, "a type cannot match an operand; compare type(x) in a 'where'");
    }
    if (subject == Subject::Value && value.is(Datum::Kind::DType)) {
      frame.context.diagnostics().warning(
          term.span, "an element type never matches an operand; compare dtype(x) in a 'where'");
    }
    return {.kind = Pattern::Kind::Equal, .value = std::move(value), .span = term.span};
  }

  /// A variable that the term would have to read or bind; null if there is none.
  const Syntax* find_variable(const Frame& frame, const Syntax& term) const {
    if (term.is(Kind::Name)) return is_constant(frame, term) ? nullptr : &term;
    if (term.is(Kind::Comprehension)) return nullptr;

    for (const Syntax& child : term.subterms()) {
      if (const Syntax* variable = find_variable(frame, child)) return variable;
    }
    return nullptr;
  }

  /// The value of a term within a pattern. A named pattern's parameter may stand for it.
  std::optional<Datum> constant(const Frame& frame, const Syntax& term) const {
    if (term.is(Kind::Name) && frame.is_parameter(term.text)) {
      if (frame.call == nullptr) return std::nullopt;
      return constant(*frame.caller, *frame.argument(term.text));
    }
    if (const Syntax* variable = find_variable(frame, term)) {
      frame.context.error(*variable,
                          fmt::format("a pattern cannot compute with '{}'; bind a name to the "
                                      "whole, and test that in a 'where'",
                                      variable->text));
      return std::nullopt;
    }
    return ExpressionLowerer::constant(frame.context, term);
  }

  Pattern computed(const Frame& frame, const Syntax& term, Subject subject) const {
    std::optional<Datum> value = constant(frame, term);
    return value ? equal(frame, term, std::move(*value), subject) : Pattern{.span = term.span};
  }

  Pattern element(Frame& frame, const Syntax& term, Subject subject) {
    if (!term.is(Kind::Splice)) return lower(frame, term, subject);
    return wrap(Pattern::Kind::Run, term.span, lower(frame, term[0], Subject::Either));
  }

  Pattern list(Frame& frame, const Syntax& term, Subject subject) {
    if (subject == Subject::Value) {
      frame.context.error(term, "a list cannot match an operand; write constant([...])");
    }
    Pattern pattern{.kind = Pattern::Kind::List, .span = term.span};
    List values;
    for (const Syntax& child : term.children) {
      const Pattern& part = pattern.parts.emplace_back(
          element(frame, child, is_data(subject) ? subject : Subject::Either));
      if (part.kind == Pattern::Kind::Equal) values.push_back(part.value);
    }
    if (!is_data(subject) || values.size() != term.size()) return pattern;
    return {.kind = Pattern::Kind::Equal, .value = std::move(values), .span = term.span};
  }

  Pattern output(Frame& frame, const Syntax& term) {
    Pattern pattern = wrap(Pattern::Kind::Output, term.span, lower(frame, term[0], Subject::Value));
    if (term.size() != 2 || term[1].is(Kind::Slice)) {
      return refuse(frame, term, "expected the index of one output");
    }
    pattern.parts.push_back(lower(frame, term[1], Subject::Number));
    return pattern;
  }

  Pattern call(Frame& frame, const Syntax& term, Subject subject) {
    const Syntax& callee = term[0];
    const Context& context = frame.context;
    if (names_op(callee) || callee.is_name("_")) return op(frame, term, subject);
    if (!callee.is(Kind::Name)) return computed(frame, term, subject);
    if (const Definition* definition = context.find(Space::Pattern, callee)) {
      return expand(frame, term, *definition, subject);
    }
    if (callee.text == "near") return near(frame, term);
    if (callee.text == "splat") return of_constant(Pattern::Kind::Splat, frame, term, 1);
    if (callee.text == "constant") return of_constant(Pattern::Kind::Constant, frame, term, 2);
    const bool is_function = context.find(Space::Function, callee) != nullptr;
    if (is_function && find_variable(frame, term) != nullptr) {
      context.error(callee, fmt::format("'{}' is a function, not a pattern; call it in a 'where'",
                                        callee.text));
    } else if (is_function || context.builtins().find(callee.text) != nullptr) {
      return computed(frame, term, subject);
    } else {
      context.unknown(callee, "pattern", [&] {
        std::vector<std::string_view> names = context.module().names(Space::Pattern);
        names.insert(names.end(), {"near", "splat", "constant"});
        if (const auto& ops = context.workspace().ops) {
          std::ranges::copy(ops->names(), std::back_inserter(names));
        }
        return names;
      });
    }
    return bind_regardless(frame, term);
  }

  /// Binds the names in a faulty call, so that their uses are not errors too.
  Pattern bind_regardless(Frame& frame, const Syntax& call) {
    for (const Syntax& argument : call.from(1)) {
      const bool wrapped = argument.is(Kind::Keyword) || argument.is(Kind::KeywordSplice);
      element(frame, wrapped ? argument.children.back() : argument, Subject::Either);
    }
    return {.span = call.span};
  }

  static bool check_arguments(const Frame& frame, const Syntax& call, std::size_t least,
                              std::size_t most) {
    for (const Syntax& argument : call.from(1)) {
      if (argument.is(Kind::Keyword) || argument.is(Kind::KeywordSplice) ||
          argument.is(Kind::Splice)) {
        frame.context.error(argument, fmt::format("'{}' is not an op, so its arguments are plain "
                                                  "patterns",
                                                  call[0].text));
        return false;
      }
    }
    const std::size_t given = call.size() - 1;
    if (least <= given && given <= most) return true;
    frame.context.error(call, fmt::format("'{}' takes {}, not {}", call[0].text,
                                          count_of(least, most, "argument"), given));
    return false;
  }

  Pattern near(Frame& frame, const Syntax& term) {
    if (!check_arguments(frame, term, 2, 2)) return bind_regardless(frame, term);
    const auto number = [&](const Syntax& argument) {
      const std::optional<Datum> value = constant(frame, argument);
      if (value && value->is_number()) return value->as_float();
      if (value && !value->is_unknown()) {
        frame.context.error(argument,
                            fmt::format("expected a number, found {}", describe(value->kind())));
      }
      return 0.0;
    };
    Pattern pattern{.kind = Pattern::Kind::Near,
                    .value = number(term[1]),
                    .tolerance = number(term[2]),
                    .span = term.span};
    if (pattern.tolerance < 0) frame.context.error(term[2], "a tolerance cannot be negative");
    return pattern;
  }

  Pattern of_constant(Pattern::Kind kind, Frame& frame, const Syntax& term, std::size_t most) {
    if (!check_arguments(frame, term, 1, most)) return bind_regardless(frame, term);
    return compose(kind, frame, term, term.from(1), Subject::Data);
  }

  Pattern expand(Frame& frame, const Syntax& term, const Definition& definition, Subject subject) {
    const std::size_t count = definition.syntax()[1].size();
    if (!check_arguments(frame, term, count, count)) return bind_regardless(frame, term);
    for (const Frame* outer = &frame; outer != nullptr; outer = outer->caller) {
      if (outer->definition != &definition) continue;
      return refuse(frame, term[0], fmt::format("pattern '{}' contains itself", definition.name()));
    }
    Frame inner{frame.context.at(definition), &definition, &term, &frame};
    ++expansions_;
    Pattern pattern = lower(inner, definition.syntax()[2], subject);
    --expansions_;
    return pattern;
  }

  static bool holds_numbers(const Context& context, const Syntax& op, const Syntax& label) {
    const auto& table = context.workspace().ops;
    if (table == nullptr || label.is(Kind::Property)) return false;
    return std::ranges::any_of(table->versions(Symbol(op.text)), [&](const OpInfo& version) {
      const AttributeInfo* const attribute = version.find_attribute(Symbol(label.text));
      return attribute != nullptr && (attribute->kind.str().starts_with("int") ||
                                      attribute->kind.str().starts_with("float"));
    });
  }

  Pattern keyword(Frame& frame, const Syntax& op, const Syntax& argument) {
    const Syntax& label = argument[0];
    const Subject subject =
        holds_numbers(frame.context, op, label) ? Subject::Number : Subject::Data;
    Pattern pattern =
        wrap(Pattern::Kind::Keyword, argument.span, lower(frame, argument[1], subject));
    if (label.is(Kind::Property)) {
      pattern.property = lower_property(frame.context, label);
    } else {
      pattern.name = Symbol(label.text);
    }
    return pattern;
  }

  Pattern op(Frame& frame, const Syntax& term, Subject subject) {
    if (is_data(subject)) {
      frame.context.error(term[0], "an op can only match an operand, and this is none");
    }
    check_argument_order(frame.context, term);
    const bool any = term[0].is_name("_");
    Pattern pattern{.kind = Pattern::Kind::Op, .span = term.span};
    if (!any) pattern.name = Symbol(term[0].text);
    pattern.parts.reserve(term.size() - 1);
    std::optional<Pattern> rest;
    for (const Syntax& argument : term.from(1)) {
      if (argument.is(Kind::Keyword)) {
        pattern.parts.push_back(keyword(frame, term[0], argument));
      } else if (argument.is(Kind::KeywordSplice)) {
        if (rest) frame.context.error(argument, "a pattern can have only one '**'");
        rest = Pattern{.kind = Pattern::Kind::KeywordRest,
                       .slot = binding(frame, argument[0]),
                       .span = argument.span};
      } else {
        pattern.parts.push_back(element(frame, argument, Subject::Value));
      }
    }
    if (!any) check_op(frame, term, pattern.parts);
    if (rest) pattern.parts.push_back(std::move(*rest));
    return pattern;
  }

  static void check_op(const Frame& frame, const Syntax& term, const std::vector<Pattern>& parts) {
    const auto count = [&](Pattern::Kind kind) -> std::size_t {
      return std::ranges::count(parts, kind, &Pattern::kind);
    };
    const std::size_t runs = count(Pattern::Kind::Run);
    const std::size_t singles = parts.size() - count(Pattern::Kind::Keyword) - runs;
    // Checked by itself, a named pattern may yet be given optional operands.
    const bool unsure = frame.definition != nullptr && frame.call == nullptr;
    check_op_call(frame.context, term, unsure ? 0 : singles - count(Pattern::Kind::Optional),
                  runs > 0 ? SIZE_MAX : singles);
  }

  Scope& scope_;
  std::size_t depth_ = 0;
  /// How many uses of named patterns are being expanded.
  std::size_t expansions_ = 0;
};

}  // namespace

Pattern lower_pattern(const Context& context, Scope& scope, const Syntax& term) {
  Frame frame{context};
  return PatternLowerer(scope).lower(frame, term, Subject::Value);
}

void check_named_patterns(const Context& context) {
  for (const Definition& definition : context.module().definitions()) {
    const Syntax& syntax = definition.syntax();
    if (!syntax.is(Kind::Pattern)) continue;
    check_parameters(context, syntax[1]);
    for (const Syntax& parameter : syntax[1].children) {
      if (parameter.is(Kind::Keyword)) {
        context.error(parameter, "only a function's parameter can have a default");
        continue;
      }
      if (syntax[2].count_mentions(parameter.text) != 0) continue;
      context.error(
          parameter,
          fmt::format("the pattern does not use '{}', so nothing would match it", parameter.text));
    }
    Scope scope;
    Frame frame{context, &definition};
    PatternLowerer(scope).lower(frame, syntax[2], Subject::Either);
  }
}

}  // namespace regraft::dsl
