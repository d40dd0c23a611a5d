#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace regraft::onnx::text {

/// The tokens of ONNX's text form, one at a time. Each failure throws a `SourceError`.
class Lexer {
 public:
  enum class Kind : std::uint8_t { End, Word, String, Integer, Float, Punctuation };

  Lexer(std::string_view file, std::string_view text);

  Kind kind() const { return kind_; }
  /// The current token as written.
  std::string_view peek() const { return text_.substr(begin_, end_ - begin_); }
  /// A lexer that is one token further on.
  Lexer ahead() const;
  void advance();

  /// Takes the token if it is this word or punctuation.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// A word, or any text in quotes.
  std::string name();
  std::string string();
  /// A u64 keeps its bits.
  std::int64_t integer();
  double real();

  /// Fails with "expected `what`" at the current token.
  [[noreturn]] void expected(std::string_view what) const;
  [[noreturn]] void fail(std::string_view message) const;

 private:
  void skip_blanks();
  Kind scan();
  Kind scan_number();
  void scan_string();
  char at(std::size_t position) const { return position < text_.size() ? text_[position] : '\0'; }

  std::string_view file_;
  std::string_view text_;
  Kind kind_ = Kind::End;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace regraft::onnx::text
