// The Spirit X3 directives that grammar.cpp, and nothing else, is written with.
//
// No parser has an attribute. Each leaves its tree on the TreeBuilder's stack, and `node` gathers
// the trees of its parts. That keeps the grammar free of actions and quick to compile.
#pragma once

#include <fmt/core.h>

#include <boost/spirit/home/x3.hpp>
#include <string_view>
#include <utility>

#include "dsl/parse/tree_builder.h"
#include "regraft/limits.h"

namespace regraft::dsl::directives {

namespace x3 = boost::spirit::x3;

/// A parser that hands control to `step(builder, cursor, parse)`, where `parse(cursor)` runs the
/// subject. A step that fails must leave the cursor and the stack as they were.
template <class Subject, class Step>
struct Directive : x3::parser<Directive<Subject, Step>> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  constexpr Directive(Subject parser, Step function) : subject(parser), step(function) {}

  template <class Context, class RuleContext, class Attribute>
  bool parse(Cursor& first, Cursor last, const Context& context, RuleContext& rule_context,
             Attribute& /*attribute*/) const {
    return step(x3::get<TreeBuilder>(context), first, [&](Cursor& at) {
      return subject.parse(at, last, context, rule_context, x3::unused);
    });
  }

  Subject subject;
  Step step;
};

/// Skips spaces and comments before the subject, but none within it. Unlike a skipper it consumes
/// nothing on failure, so spans end where their last token does.
constexpr auto token(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    Cursor next = builder.skip(at);
    if (!parse(next)) return false;
    at = next;
    return true;
  });
}

/// A leaf with the text that the subject matched, or with `text` if that is given.
constexpr auto leaf(Syntax::Kind kind, auto subject, std::string_view text = {}) {
  return Directive(subject, [kind, text](TreeBuilder& builder, Cursor& at, auto parse) {
    const Cursor first = at;
    if (!parse(at)) return false;
    builder.push_leaf(kind, first, at, text.empty() ? std::string(first, at) : std::string(text));
    return true;
  });
}

/// A tree of what the subject leaves, after the `taken` trees that were there before.
constexpr auto node(Syntax::Kind kind, auto subject, std::size_t taken = 0) {
  return Directive(subject, [kind, taken](TreeBuilder& builder, Cursor& at, auto parse) {
    const Cursor first = builder.skip(at);
    const std::size_t base = builder.size();
    if (!parse(at)) {
      builder.truncate(base);
      return false;
    }
    builder.reduce(kind, base - taken, first, at);
    return true;
  });
}

/// As `node`, for a suffix: the tree before it becomes the first child.
constexpr auto suffix(Syntax::Kind kind, auto subject) { return node(kind, subject, 1); }

/// Stretches the span of the subject's one tree over all that the subject matched.
constexpr auto spanned(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    const Cursor first = builder.skip(at);
    if (!parse(at)) return false;
    builder.widen(first, at);
    return true;
  });
}

/// Drops the trees of a subject that fails half way.
constexpr auto attempt(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    const std::size_t base = builder.size();
    if (parse(at)) return true;
    builder.truncate(base);
    return false;
  });
}

constexpr auto by_precedence(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    const std::size_t base = builder.size();
    if (!parse(at)) return false;
    builder.reduce_operators(base);
    return true;
  });
}

/// Joins the two strings that the subject leaves into an op's name.
constexpr auto qualified(auto subject) {
  return Directive(attempt(subject), [](TreeBuilder& builder, Cursor& at, auto parse) {
    if (!parse(at)) return false;
    builder.reduce_qualified_name();
    return true;
  });
}

/// It is a syntax error if the subject fails. A misspelling of one of `keywords` is pointed out.
constexpr auto must(auto subject, std::string_view wanted,
                    std::span<const std::string_view> keywords = {}) {
  return Directive(subject, [wanted, keywords](TreeBuilder& builder, Cursor& at, auto parse) {
    if (!parse(at)) builder.fail_expecting(at, wanted, keywords);
    return true;
  });
}

/// Bounds the parser's recursion.
constexpr auto nested(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    if (builder.surroundings.depth > limits::kNesting) {
      const Cursor next = builder.skip(at);
      builder.fail(next, next, fmt::format("this is nested more than {} deep", limits::kNesting));
    }
    ++builder.surroundings.depth;
    const bool matched = parse(at);
    --builder.surroundings.depth;
    return matched;
  });
}

constexpr auto in_subscript(bool inside, auto subject) {
  return Directive(subject, [inside](TreeBuilder& builder, Cursor& at, auto parse) {
    const bool outer = std::exchange(builder.surroundings.in_subscript, inside);
    const bool matched = parse(at);
    builder.surroundings.in_subscript = outer;
    return matched;
  });
}

constexpr auto unless_in_subscript(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    return !builder.surroundings.in_subscript && parse(at);
  });
}

/// The subject between any of Python's four kinds of quotes.
constexpr auto quoted(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    const std::string_view rest(at, builder.end());
    if (!rest.starts_with('"') && !rest.starts_with('\'')) return false;
    const bool triple = rest.starts_with(R"(""")") || rest.starts_with("'''");
    const std::string_view quote = rest.substr(0, triple ? 3 : 1);
    const std::string_view outer = std::exchange(builder.surroundings.quote, quote);
    at += quote.size();
    parse(at);
    if (!std::string_view(at, builder.end()).starts_with(quote)) {
      if (at != builder.end() && *at == '}') builder.fail(at, at + 1, "write '}}' for a brace");
      builder.fail(rest.data(), rest.data() + quote.size(), "this string is never closed");
    }
    at += quote.size();
    builder.surroundings.quote = outer;
    return true;
  });
}

/// The subject, unless the string that is being read ends here.
constexpr auto in_string(auto subject) {
  return Directive(subject, [](TreeBuilder& builder, Cursor& at, auto parse) {
    const std::string_view rest(at, builder.end());
    const std::string_view quote = builder.surroundings.quote;
    return !rest.starts_with(quote) && !(quote.size() == 1 && rest.starts_with('\n')) && parse(at);
  });
}

/// A String of what the subject matched, with its escapes decoded.
constexpr auto decoded(auto subject, bool format) {
  return Directive(subject, [format](TreeBuilder& builder, Cursor& at, auto parse) {
    const Cursor first = at;
    if (!parse(at)) return false;
    builder.push_string(first, at, format);
    return true;
  });
}

}  // namespace regraft::dsl::directives
