#include "dsl/layout/page.h"

#include <algorithm>
#include <utility>

#include "regraft/characters.h"

namespace regraft::dsl {
namespace {

/// Empty if the line has none.
std::string_view comment_in(std::string_view line) {
  line.remove_prefix(std::min(line.find('#'), line.size()));
  return line.substr(0, line.find_last_not_of(kWhitespace) + 1);
}

}  // namespace

std::string_view Page::space_before(std::size_t token) const {
  const std::size_t begin = token == 0 ? 0 : tokens_[token - 1].end();
  return source_.substr(begin, token < tokens_.size() ? tokens_[token].begin - begin : SIZE_MAX);
}

bool Page::has_comment_before(std::size_t token) const {
  return space_before(token).find('#') != std::string_view::npos;
}

void Page::write(std::size_t token) {
  const std::string_view text = tokens_[token].text;
  text_ += text;
  const std::size_t last_line = text.rfind('\n') + 1;
  if (last_line > 0) ++line_count_;
  column_ = (last_line > 0 ? 0 : column_) + count_characters(text.substr(last_line));
}

void Page::write_spaces(std::size_t count) {
  text_.append(count, ' ');
  column_ += count;
}

void Page::write_comments(std::size_t token, std::size_t indent, Blank blank) {
  owes_blank_line_ = blank == Blank::Required;
  bool follows_token = token > 0;
  bool follows_comment = false;
  for (std::string_view rest = space_before(token); !rest.empty();) {
    const std::size_t length = std::min(rest.find('\n'), rest.size());
    const std::string_view comment = comment_in(rest.substr(0, length));
    const bool is_whole_line = length < rest.size();
    rest.remove_prefix(length + (is_whole_line ? 1 : 0));
    if (std::exchange(follows_token, false)) {
      if (!comment.empty()) text_.append("  ").append(comment);
    } else if (!comment.empty()) {
      start_line(indent);
      text_ += comment;
      follows_comment = true;
    } else if (is_whole_line && (blank != Blank::Dropped || follows_comment)) {
      owes_blank_line_ = true;
    }
  }
  if (blank == Blank::Dropped) owes_blank_line_ = false;
}

void Page::start_line(std::size_t indent) {
  if (!text_.empty()) text_ += owes_blank_line_ ? "\n\n" : "\n";
  owes_blank_line_ = false;
  ++line_count_;
  column_ = 0;
  line_indent_ = indent;
  write_spaces(indent);
}

std::string Page::finish() && {
  write_comments(tokens_.size(), 0, Blank::Kept);
  if (!text_.empty()) text_ += '\n';
  return std::move(text_);
}

}  // namespace regraft::dsl
