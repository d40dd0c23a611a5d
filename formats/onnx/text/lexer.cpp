#include "formats/onnx/text/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "engine/support/source.h"
#include "regraft/characters.h"

namespace regraft::onnx::text {
namespace {

/// Whether all of `token` is a number of this type.
template <class Number>
bool parse(std::string_view token, Number& number) {
  const auto [end, error] = std::from_chars(token.begin(), token.end(), number);
  return error == std::errc() && end == token.end();
}

}  // namespace

Lexer::Lexer(std::string_view file, std::string_view text) : file_(file), text_(text) { advance(); }

Lexer Lexer::ahead() const {
  Lexer next = *this;
  next.advance();
  return next;
}

void Lexer::advance() {
  skip_blanks();
  begin_ = end_;
  kind_ = scan();
}

bool Lexer::accept(std::string_view token) {
  if (peek() != token) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view token) {
  if (!accept(token)) expected(fmt::format("'{}'", token));
}

std::string Lexer::name() {
  if (kind_ == Kind::String) return string();
  if (kind_ != Kind::Word) expected("a name");
  std::string word(peek());
  advance();
  return word;
}

std::string Lexer::string() {
  if (kind_ != Kind::String) expected("a string");
  std::string content;
  for (std::size_t i = begin_ + 1; i + 1 < end_; ++i) {
    if (text_[i] == '\\') ++i;
    content += text_[i];
  }
  advance();
  return content;
}

std::int64_t Lexer::integer() {
  if (kind_ != Kind::Integer) expected("an integer");
  std::int64_t number = 0;
  if (!parse(peek(), number)) {
    std::uint64_t bits = 0;
    if (!parse(peek(), bits)) fail("this integer does not fit in 64 bits");
    number = static_cast<std::int64_t>(bits);
  }
  advance();
  return number;
}

double Lexer::real() {
  double number = 0;
  if (!parse(peek(), number)) expected("a number");
  advance();
  return number;
}

void Lexer::expected(std::string_view what) const { fail(fmt::format("expected {}", what)); }

void Lexer::fail(std::string_view message) const {
  throw SourceError(point_at(file_, text_, begin_, end_, message));
}

void Lexer::skip_blanks() {
  while (true) {
    end_ = std::min(text_.find_first_not_of(" \t\r\n", end_), text_.size());
    if (at(end_) != '#') return;
    end_ = std::min(text_.find('\n', end_), text_.size());
  }
}

Lexer::Kind Lexer::scan() {
  if (end_ == text_.size()) return Kind::End;
  const char first = at(end_);
  if (first == '"') {
    scan_string();
    return Kind::String;
  }
  if (is_digit(first) || first == '-') return scan_number();
  if (!is_letter(first)) {
    end_ += text_.substr(end_).starts_with("=>") ? 2 : 1;
    return Kind::Punctuation;
  }
  while (is_letter(at(end_)) || is_digit(at(end_))) ++end_;
  return Kind::Word;
}

Lexer::Kind Lexer::scan_number() {
  Kind kind = Kind::Integer;
  for (++end_;; ++end_) {
    const char c = at(end_);
    const bool is_exponent_sign =
        (c == '-' || c == '+') && (at(end_ - 1) == 'e' || at(end_ - 1) == 'E');
    if (is_digit(c)) continue;
    // Letters take in exponents and "-inf".
    if (!is_letter(c) && c != '.' && !is_exponent_sign) return kind;
    kind = Kind::Float;
  }
}

void Lexer::scan_string() {
  for (std::size_t i = end_ + 1; i < text_.size(); ++i) {
    if (text_[i] == '\\') {
      ++i;
    } else if (text_[i] == '"') {
      end_ = i + 1;
      return;
    }
  }
  ++end_;
  fail("this string never ends");
}

}  // namespace regraft::onnx::text
