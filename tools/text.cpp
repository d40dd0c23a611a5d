#include "tools/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "regraft/characters.h"
#include "tools/tools.h"

namespace regraft::tools {
namespace {

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
  }
  return lines;
}

std::size_t width_of(const std::vector<std::string_view>& lines) {
  std::size_t width = 0;
  for (const std::string_view line : lines) width = std::max(width, line.size());
  return width;
}

}  // namespace

std::string counted(std::size_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with('s') || noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string printable(std::string_view name) {
  std::string quoted = fmt::format("{:?}", name);
  const auto escapes = std::ranges::count_if(name, [](char c) { return c == '"' || c == '\\'; });
  return quoted.size() == name.size() + escapes + 2 ? std::string(name) : quoted;
}

std::string shortened(std::string text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && !starts_character(text[bytes])) --bytes;
  text.resize(bytes);
  return text + "...";
}

std::string indented(std::string_view text, std::string_view margin) {
  std::string result;
  for (const std::string_view line : lines_of(text)) {
    append(result, "{}{}\n", line.empty() ? "" : margin, line);
  }
  return result;
}

std::string side_by_side(std::string_view left_title, std::string_view left,
                         std::string_view right_title, std::string_view right) {
  constexpr std::size_t kWidest = 150;
  std::vector<std::string_view> lefts = lines_of(left);
  std::vector<std::string_view> rights = lines_of(right);
  const std::size_t width = std::max(width_of(lefts), left_title.size());
  if (width + width_of(rights) > kWidest) {
    return fmt::format("{}:\n{}{}:\n{}", left_title, indented(left, "  "), right_title,
                       indented(right, "  "));
  }

  const std::size_t rows = std::max(lefts.size(), rights.size());
  lefts.resize(rows);
  rights.resize(rows);
  std::string text = fmt::format("{:{}}     {}\n", left_title, width, right_title);
  for (std::size_t row = 0; row < rows; ++row) {
    append(text, "{:{}}  {}  {}", lefts[row], width, lefts[row] == rights[row] ? ' ' : '|',
           rights[row]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace regraft::tools
