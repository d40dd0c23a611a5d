#include "dsl/parse/tree_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <charconv>
#include <iterator>
#include <utility>

#include "regraft/characters.h"
#include "regraft/limits.h"

namespace regraft::dsl {
namespace {

// One bracket can add a call, a keyword and an operator to the tree.
constexpr std::size_t kMostHeight = 3 * limits::kNesting;

using Utf8 = boost::locale::utf::utf_traits<char>;

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

/// The end of the word or the character at `at`, and how a message calls it.
std::pair<Cursor, std::string> describe_token(Cursor at, Cursor end) {
  if (at == end) return {at, "the end"};
  if (*at == '"' || *at == '\'') return {at + 1, "a string"};
  Cursor last = std::find_if_not(at, end, is_word_character);
  if (last == at) {
    const auto character = Utf8::decode(last, end);
    if (character < ' ' || !boost::locale::utf::is_valid_codepoint(character)) {
      return {at + 1, fmt::format("the byte {:#04x}", static_cast<unsigned char>(*at))};
    }
    if (character > '~') {
      return {last, fmt::format("'{}' (U+{:04X})", std::string_view(at, last), character)};
    }
  }
  return {last, fmt::format("'{}'", std::string_view(at, last))};
}

}  // namespace

Syntax make_tree(Syntax::Kind kind, const Span& span, std::vector<Syntax> children) {
  std::uint16_t height = 0;
  for (const Syntax& child : children) height = std::max<std::uint16_t>(height, child.height + 1);
  if (height > kMostHeight) {
    throw SyntaxError{span, fmt::format("this is more than {} operations deep", kMostHeight)};
  }
  return {.kind = kind, .height = height, .span = span, .children = std::move(children)};
}

Cursor TreeBuilder::skip_anew(Cursor at) {
  skipped_from_ = at;
  const Cursor last = end();
  while (at != last && (is_space(*at) || *at == '#')) {
    at = *at == '#' ? std::find(at, last, '\n') : at + 1;
  }
  return skipped_to_ = at;
}

Span TreeBuilder::span(Cursor first, Cursor last) const {
  if (fragment_.offsets.empty()) {
    const Cursor start = fragment_.file->text.data();
    return {fragment_.file, static_cast<std::uint32_t>(first - start),
            static_cast<std::uint32_t>(last - start)};
  }
  const std::uint32_t start = fragment_.offsets[first - begin()];
  const auto file_size = static_cast<std::uint32_t>(fragment_.file->text.size());
  const std::uint32_t stop = first == last ? start : fragment_.offsets[last - begin() - 1] + 1;
  return {fragment_.file, start, std::min(stop, file_size)};
}

Syntax TreeBuilder::pop() {
  Syntax top = std::move(stack_.back());
  stack_.pop_back();
  return top;
}

std::vector<Syntax> TreeBuilder::abandon() {
  surroundings = {};
  return std::exchange(stack_, {});
}

void TreeBuilder::push_leaf(Syntax::Kind kind, Cursor first, Cursor last, std::string text) {
  stack_.push_back({.kind = kind, .span = span(first, last), .text = std::move(text)});
}

void TreeBuilder::push_string(Cursor first, Cursor last, bool format) {
  std::string text;
  for (Cursor at = first; at < last;) {
    if (*at == '\\') {
      at = decode_escape(at, last, text);
    } else {
      text += *at;
      at += format && (*at == '{' || *at == '}') ? 2 : 1;
    }
  }
  push_leaf(Syntax::Kind::String, first, last, std::move(text));
}

Cursor TreeBuilder::decode_escape(Cursor backslash, Cursor last, std::string& text) const {
  constexpr std::string_view kLetters = "abfnrtv\\'\"";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\'\"";
  const char letter = backslash[1];
  const Cursor rest = backslash + 2;
  if (letter == '\n') return rest;
  if (const std::size_t index = kLetters.find(letter); index != std::string_view::npos) {
    text += kMeanings[index];
    return rest;
  }
  std::uint32_t code = 0;
  if (letter >= '0' && letter <= '7') {
    const Cursor stop = backslash + std::min<std::ptrdiff_t>(4, last - backslash);
    const Cursor after = std::from_chars(backslash + 1, stop, code, 8).ptr;
    text += static_cast<char>(code);
    return after;
  }
  const std::ptrdiff_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (digits == 0) {  // As in Python, the backslash stays.
    text.append(backslash, rest);
    return rest;
  }
  const Cursor after = std::from_chars(rest, rest + std::min(digits, last - rest), code, 16).ptr;
  if (after - rest != digits) {
    fail(backslash, after, fmt::format("'\\{}' needs {} hexadecimal digits", letter, digits));
  }
  if (!boost::locale::utf::is_valid_codepoint(code)) fail(backslash, after, "this is no character");
  // Strings are bytes, as the formats' are, so `\x` gives one byte.
  if (letter == 'x') {
    text += static_cast<char>(code);
  } else {
    Utf8::encode(code, std::back_inserter(text));
  }
  return after;
}

void TreeBuilder::reduce(Syntax::Kind kind, std::size_t base, Cursor first, Cursor last) {
  Span whole = span(std::min(first, last), last);
  if (base < size()) whole.begin = std::min(whole.begin, stack_[base].span.begin);
  std::vector<Syntax> children(std::make_move_iterator(stack_.begin() + base),
                               std::make_move_iterator(stack_.end()));
  truncate(base);
  stack_.push_back(make_tree(kind, whole, std::move(children)));
}

void TreeBuilder::reduce_operators(std::size_t base) {
  if (size() == base + 1) return;
  Syntax tree = apply_precedence(std::span(stack_).subspan(base));
  truncate(base);
  stack_.push_back(std::move(tree));
}

void TreeBuilder::reduce_qualified_name() {
  const Syntax name = pop();
  Syntax& whole = stack_.back();
  whole.kind = Syntax::Kind::QualifiedName;
  whole.text = whole.text.empty() ? name.text : whole.text + "::" + name.text;
  whole.span.end = name.span.end;
}

void TreeBuilder::fail(Cursor first, Cursor last, std::string message) const {
  throw SyntaxError{span(first, last), std::move(message), first};
}

void TreeBuilder::fail_expecting(Cursor at, std::string_view wanted) {
  fail_expecting(at, wanted, {});
}

void TreeBuilder::fail_expecting(Cursor at, std::string_view wanted,
                                 std::span<const std::string_view> keywords) {
  const Cursor first = skip(at);
  const auto [last, found] = describe_token(first, end());
  std::string message =
      fmt::format("expected {}, found {}{}", wanted, found, suggest({first, last}, keywords));
  // At the end, the last token is a more useful place than the blank lines after it.
  if (first == end()) fail(at, at, std::move(message));
  fail(first, last, std::move(message));
}

}  // namespace regraft::dsl
