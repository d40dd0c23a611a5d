#include "dsl/parse/comments.h"

#include <algorithm>

namespace regraft::dsl {
namespace {

std::string_view unindented(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size()));
}

/// The text of the comment lines with which `lines` starts.
std::string comment_text(std::string_view lines) {
  std::string text;
  for (lines = unindented(lines); lines.starts_with('#'); lines = unindented(lines)) {
    const std::size_t length = std::min(lines.find('\n'), lines.size());
    const std::size_t marker = lines.starts_with("# ") ? 2 : 1;
    if (!text.empty()) text += '\n';
    text += lines.substr(marker, length - marker);
    lines.remove_prefix(std::min(length + 1, lines.size()));
  }
  return text;
}

}  // namespace

std::string comment_above(std::string_view before) {
  // Adding one to `npos` gives 0, the start of the text.
  before = before.substr(0, before.find_last_not_of(" \t") + 1);
  if (!before.ends_with('\n')) return {};
  std::size_t start = before.size();
  while (start > 1) {
    const std::size_t line = before.rfind('\n', start - 2) + 1;
    if (!unindented(before.substr(line)).starts_with('#')) break;
    start = line;
  }
  return comment_text(before.substr(start));
}

std::string opening_comment(std::string_view text) {
  return comment_text(text.substr(std::min(text.find_first_not_of(" \t\n"), text.size())));
}

}  // namespace regraft::dsl
