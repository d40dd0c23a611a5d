#include "tools/lsp/lines.h"

#include <algorithm>

#include "regraft/characters.h"

namespace regraft::tools::lsp {
namespace {

/// Only a character of four bytes takes two.
std::size_t utf16_units(char byte) {
  if (!starts_character(byte)) return 0;
  return static_cast<unsigned char>(byte) >= 0xF0 ? 2 : 1;
}

}  // namespace

Lines::Lines(std::string_view text) : text_(text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) {
      starts_.push_back(i + 1);
    }
  }
}

Position Lines::position(std::size_t offset) const {
  const auto start = std::ranges::upper_bound(starts_, offset) - 1;
  Position position{.line = static_cast<std::size_t>(start - starts_.begin())};
  for (const char byte : text_.substr(*start, offset - *start)) {
    position.character += utf16_units(byte);
  }
  return position;
}

std::size_t Lines::offset(Position position) const {
  if (position.line >= starts_.size()) return text_.size();
  std::size_t at = starts_[position.line];
  for (std::size_t units = 0; at < text_.size() && text_[at] != '\n' && text_[at] != '\r'; ++at) {
    units += utf16_units(text_[at]);
    if (units > position.character) break;
  }
  return at;
}

}  // namespace regraft::tools::lsp
