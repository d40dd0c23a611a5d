#include "formats/hlo/syntax/scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "engine/support/source.h"
#include "regraft/limits.h"

namespace regraft::hlo {
namespace {

class CharacterSet {
 public:
  constexpr explicit CharacterSet(std::string_view members) {
    for (const char c : members) members_[static_cast<unsigned char>(c)] = true;
  }
  constexpr bool operator()(char c) const { return members_[static_cast<unsigned char>(c)]; }

 private:
  std::array<bool, 256> members_{};
};

constexpr CharacterSet kInName("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
constexpr CharacterSet kSpecial("()[]{}\"'/");
constexpr CharacterSet kEndsBareText("()[]{}\"/, \t\n\v\f\r");
constexpr CharacterSet kOpens("([{");
constexpr CharacterSet kSpecialInBlob("{}\"");

char partner(char opening) { return opening == '(' ? ')' : opening == '[' ? ']' : '}'; }

}  // namespace

bool starts_name(char c) { return kInName(c) && !is_digit(c) && c != '.' && c != '-'; }
bool continues_name(char c) { return kInName(c); }

bool Scanner::skip_comment() {
  if (rest().starts_with("//")) {
    cursor_ = std::find_if(cursor_, end_, [](char c) { return c == '\n' || c == '\r'; });
    return true;
  }
  if (!rest().starts_with("/*")) return false;
  const std::size_t close = rest().find("*/", 2);
  if (close == std::string_view::npos) fail({cursor_, 2}, "this comment is never closed");
  cursor_ += close + 2;
  return true;
}

void Scanner::skip_comments() {
  while (skip_comment()) cursor_ = std::find_if_not(cursor_, end_, is_space);
}

void Scanner::finish_line() {
  const char* const start = cursor_;
  do {
    while (adjacent() == ' ' || adjacent() == '\t') ++cursor_;
  } while (adjacent() == '/' && skip_comment());
  if (adjacent() != '\n' && adjacent() != '\r') cursor_ = start;
}

bool Scanner::accept(std::string_view symbol) {
  const char* const start = cursor_;
  next();
  const bool found = rest().starts_with(symbol);
  cursor_ = found ? cursor_ + symbol.size() : start;
  return found;
}

bool Scanner::accept_word(std::string_view word) {
  const char* const start = cursor_;
  if (accept(word) && !kInName(adjacent()) && adjacent() != ':') return true;
  cursor_ = start;
  return false;
}

void Scanner::expect(char c) {
  if (!accept(c)) fail_expected(fmt::format("'{}'", c));
}

std::string_view Scanner::word() {
  const char* const start = next();
  if (starts_name(adjacent())) {
    cursor_ = std::find_if(start, end_, [](char c) { return !kInName(c); });
  }
  return since(start);
}

std::string_view Scanner::name(std::string_view what) {
  next();
  const bool has_percent = adjacent() == '%';
  if (has_percent) ++cursor_;
  if (!starts_name(adjacent())) fail_expected(what);
  const std::string_view found = word();
  if (!has_percent && adjacent() == ':') ++cursor_;
  return found;
}

std::optional<std::int64_t> Scanner::integer() {
  std::int64_t number = 0;
  const auto [stop, error] = std::from_chars(next(), end_, number);
  if (error != std::errc()) return std::nullopt;
  cursor_ = stop;
  return number;
}

std::int64_t Scanner::count(std::string_view what) {
  if (!is_digit(peek())) fail_expected(what);
  if (const auto number = integer()) return *number;
  fail({cursor_, std::find_if_not(cursor_, end_, is_digit)}, "this number is too large");
}

std::string_view Scanner::string() {
  const char* const start = next();
  if (!is_quote(adjacent())) fail_expected("a string");
  ++cursor_;
  while (true) {
    const std::size_t quote = rest().find(*start);
    if (quote == std::string_view::npos) fail({start, 1}, "this string is never closed");
    const char* escapes = cursor_ + quote;
    while (escapes[-1] == '\\') --escapes;
    const bool is_escaped = (cursor_ + quote - escapes) % 2 == 1;
    cursor_ += quote + 1;
    if (!is_escaped) return since(start);
  }
}

void Scanner::skip_blob() {
  const char* const start = cursor_;
  std::size_t depth = 0;
  do {
    cursor_ = std::find_if(cursor_, end_, [](char c) { return kSpecialInBlob(c); });
    if (cursor_ == end_) fail({start, 1}, "this '{' is never closed");
    if (*cursor_ == '"') {
      string();
    } else {
      depth = *cursor_++ == '{' ? depth + 1 : depth - 1;
    }
  } while (depth > 0);
}

std::string_view Scanner::bracketed(std::size_t blob_depth) {
  const char* const start = next();
  if (!kOpens(adjacent())) fail_expected("an opening bracket");
  std::array<const char*, limits::kNesting> open;
  std::size_t depth = 0;
  do {
    cursor_ = std::find_if(cursor_, end_, [](char c) { return kSpecial(c); });
    const char c = adjacent();
    if (is_quote(c)) {
      string();
    } else if (c == '/') {
      if (!skip_comment()) ++cursor_;
    } else if (c == '{' && depth >= blob_depth) {
      skip_blob();
    } else if (kOpens(c)) {
      if (depth == open.size()) {
        fail({cursor_, 1}, fmt::format("brackets nest more than {} deep", open.size()));
      }
      open[depth++] = cursor_++;
    } else if (const char* const last = open[--depth]; c == partner(*last)) {
      ++cursor_;
    } else if (cursor_ == end_) {
      fail({last, 1}, fmt::format("this '{}' is never closed", *last));
    } else {
      fail({last, 1}, fmt::format("this '{}' is closed by '{}'", *last, c));
    }
  } while (depth > 0);
  return since(start);
}

std::string_view Scanner::chunk(std::size_t blob_depth) {
  const char* const start = next();
  if (adjacent() == '\'') string();
  while (true) {
    const bool is_closed = cursor_ != start && (cursor_[-1] == '}' || is_quote(cursor_[-1]));
    if (is_closed && (adjacent() == '%' || starts_name(adjacent()))) return since(start);
    cursor_ = std::find_if(cursor_, end_, [](char c) { return kEndsBareText(c); });
    if (kOpens(adjacent())) {
      bracketed(blob_depth);
    } else if (adjacent() == '"') {
      string();
    } else if (adjacent() == '/' && !rest().starts_with("//") && !rest().starts_with("/*")) {
      ++cursor_;
    } else {
      return since(start);
    }
  }
}

void Scanner::fail(std::string_view at, std::string_view message) const {
  const auto begin = static_cast<std::size_t>(at.data() - text_.data());
  throw SourceError(point_at(file_, text_, begin, begin + at.size(), message));
}

void Scanner::fail_expected(std::string_view what) {
  if (at_end()) {
    while (cursor_ != text_.data() && is_space(cursor_[-1])) --cursor_;
    fail({cursor_, cursor_}, fmt::format("expected {}, but the text ends here", what));
  }
  const char* const stop = std::find_if_not(cursor_, end_, kInName);
  fail({cursor_, stop}, fmt::format("expected {}", what));
}

}  // namespace regraft::hlo
