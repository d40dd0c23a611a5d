// The parser's state. Productions leave their trees on a stack, from which a parent takes them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/parse/parser.h"
#include "dsl/syntax.h"

namespace regraft::dsl {

using Cursor = const char*;

/// Ends the parse of one declaration.
struct SyntaxError {
  Span span;
  std::string message;
  Cursor at = nullptr;
};

class TreeBuilder {
 public:
  explicit TreeBuilder(const Fragment& fragment) : fragment_(fragment) {}

  Cursor begin() const { return fragment_.text.data(); }
  Cursor end() const { return begin() + fragment_.text.size(); }
  /// The start of the next token, past spaces and comments.
  Cursor skip(Cursor at) { return at == skipped_from_ ? skipped_to_ : skip_anew(at); }

  std::size_t size() const { return stack_.size(); }
  void truncate(std::size_t size) { stack_.resize(size); }
  Syntax pop();
  /// Empties the stack, as after an error.
  std::vector<Syntax> abandon();

  void push_leaf(Syntax::Kind kind, Cursor first, Cursor last, std::string text);
  /// A String of this text with its escapes decoded, and if `format` its doubled braces.
  void push_string(Cursor first, Cursor last, bool format);
  /// Makes the trees from `base` up the children of a new one, which spans them and this text.
  void reduce(Syntax::Kind kind, std::size_t base, Cursor first, Cursor last);
  /// Makes one tree, by precedence, of the operands and operators from `base` up.
  void reduce_operators(std::size_t base);
  /// Joins the top two Strings, a domain and a name, into a QualifiedName.
  void reduce_qualified_name();
  /// Stretches the top tree's span over this text, such as its brackets.
  void widen(Cursor first, Cursor last) { stack_.back().span = span(first, last); }

  [[noreturn]] void fail(Cursor first, Cursor last, std::string message) const;
  /// "expected `wanted`, found ..." at the token after `at`.
  [[noreturn]] void fail_expecting(Cursor at, std::string_view wanted);
  /// As `fail_expecting`, with the nearest of `keywords` suggested.
  [[noreturn]] void fail_expecting(Cursor at, std::string_view wanted,
                                   std::span<const std::string_view> keywords);

  /// What the enclosing productions have set.
  struct Surroundings {
    std::size_t depth = 0;
    /// Directly inside a subscript, `a::b` is a slice.
    bool in_subscript = false;
    /// What closes the string being read.
    std::string_view quote;
  };
  Surroundings surroundings;

 private:
  Cursor skip_anew(Cursor at);
  Span span(Cursor first, Cursor last) const;
  Cursor decode_escape(Cursor backslash, Cursor last, std::string& text) const;

  Fragment fragment_;
  std::vector<Syntax> stack_;
  // Every alternative skips from the same place, so the last answer is kept.
  Cursor skipped_from_ = nullptr;
  Cursor skipped_to_ = nullptr;
};

/// A tree over `children`. Throws `SyntaxError` if it would be too high to walk by recursion.
Syntax make_tree(Syntax::Kind kind, const Span& span, std::vector<Syntax> children);

/// One tree of a flat chain of operands, Prefixes and Operators, by Python's precedence.
Syntax apply_precedence(std::span<Syntax> chain);

}  // namespace regraft::dsl
