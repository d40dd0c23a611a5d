// Writes a file's tokens and comments anew, where the layout puts them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dsl/layout/tokens.h"

namespace regraft::dsl {

/// What becomes of the blank lines that the author left before a token. Several count as one.
enum class Blank : std::uint8_t { Dropped, Kept, Required };

class Page {
 public:
  Page(std::string_view source, const std::vector<Token>& tokens)
      : source_(source), tokens_(tokens) {}

  std::size_t column() const { return column_; }
  std::size_t line_indent() const { return line_indent_; }
  std::size_t line_count() const { return line_count_; }
  bool has_comment_before(std::size_t token) const;

  void write(std::size_t token);
  void write_spaces(std::size_t count);
  /// Writes the comments before a token, or before the end, each on the kind of line that it had.
  void write_comments(std::size_t token, std::size_t indent, Blank blank);
  void start_line(std::size_t indent);

  std::string finish() &&;

 private:
  std::string_view space_before(std::size_t token) const;

  std::string_view source_;
  const std::vector<Token>& tokens_;
  std::string text_;
  std::size_t column_ = 0;
  std::size_t line_indent_ = 0;
  std::size_t line_count_ = 0;
  bool owes_blank_line_ = false;
};

}  // namespace regraft::dsl
