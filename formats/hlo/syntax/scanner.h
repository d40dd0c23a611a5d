#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "regraft/characters.h"

namespace regraft::hlo {

bool starts_name(char c);
bool continues_name(char c);

/// A cursor in HLO text. Every member that reads a token first passes white space and comments,
/// and none reads past the token's end. Errors are `SourceError`s.
class Scanner {
 public:
  /// No brace opens a blob.
  static constexpr std::size_t kNoBlobs = SIZE_MAX;

  /// Scans `part` of a file's text.
  Scanner(std::string_view file, std::string_view text, std::string_view part)
      : file_(file), text_(text), cursor_(part.data()), end_(part.data() + part.size()) {}
  explicit Scanner(std::string_view text) : Scanner("<value>", text, text) {}

  const char* position() const { return cursor_; }
  void seek(const char* position) { cursor_ = position; }
  std::string_view since(const char* start) const { return {start, cursor_}; }
  std::string_view rest() const { return {cursor_, end_}; }
  /// The very next character, be it white space; zero at the end.
  char adjacent() const { return cursor_ == end_ ? '\0' : *cursor_; }

  /// Moves to the next token, and gives its position.
  const char* next() {
    while (cursor_ != end_ && is_space(*cursor_)) ++cursor_;
    if (adjacent() == '/') skip_comments();
    return cursor_;
  }
  bool at_end() { return next() == end_; }
  /// The next token's first character, without moving; zero at the end.
  char peek() {
    const char* const start = cursor_;
    next();
    const char c = adjacent();
    cursor_ = start;
    return c;
  }
  bool accept(char c) {
    if (peek() != c) return false;
    cursor_ = next() + 1;
    return true;
  }
  bool accept(std::string_view symbol);
  /// As `accept`, but not for the start of a longer name.
  bool accept_word(std::string_view word);
  void expect(char c);

  /// Empty if no name follows.
  std::string_view word();
  /// A word, with a `%` before it, a `:` after it or neither. `what` says what was wanted, with its
  /// article.
  std::string_view name(std::string_view what);
  std::optional<std::int64_t> integer();
  /// An integer that is not negative.
  std::int64_t count(std::string_view what);
  /// A string with its quotes, which are double or single.
  std::string_view string();
  /// From an opening bracket to its partner. A brace inside `blob_depth` other brackets opens a
  /// blob, which is JSON or MLIR: there, only braces and strings count.
  std::string_view bracketed(std::size_t blob_depth = kNoBlobs);
  /// Up to the first white space, comma or closing bracket outside brackets and strings, or to a
  /// name that follows a brace or a string.
  std::string_view chunk(std::size_t blob_depth = kNoBlobs);
  /// Passes the comments that follow on this line, if nothing else does.
  void finish_line();

  [[noreturn]] void fail(std::string_view at, std::string_view message) const;
  [[noreturn]] void fail_expected(std::string_view what);

 private:
  bool skip_comment();
  void skip_comments();
  void skip_blob();

  std::string_view file_;
  std::string_view text_;
  const char* cursor_;
  const char* end_;
};

}  // namespace regraft::hlo
