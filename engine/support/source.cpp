#include "engine/support/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

#include "regraft/characters.h"

namespace regraft {
namespace {

std::size_t characters(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

std::size_t line_start(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

std::string place_of(std::string_view file, std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return fmt::format("{}:{}:{}", file, std::ranges::count(before, '\n') + 1,
                     characters(before.substr(line_start(text, offset))) + 1);
}

/// Edits that turn one name into the other. A swap of neighbours is one, and letter case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i])) ==
           std::tolower(static_cast<unsigned char>(b[j]));
  };
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 0; i < a.size(); ++i) {
    std::swap(older, previous);
    std::swap(previous, row);
    row[0] = i + 1;
    for (std::size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({previous[j + 1] + 1, row[j] + 1, previous[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) {
        row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string_view Span::text() const {
  if (file == nullptr || begin > file->text.size()) return {};
  return std::string_view(file->text).substr(begin, end - begin);
}

std::string Span::place() const { return file ? place_of(file->name, file->text, begin) : ""; }

std::string point_at(std::string_view file, std::string_view text, std::size_t begin,
                     std::size_t end, std::string_view message) {
  // A line of HLO can hold megabytes, so only this much is shown on either side.
  constexpr std::size_t kReach = 100;
  begin = std::min(begin, text.size());
  const std::size_t start = line_start(text, begin);
  const std::size_t stop = std::min(text.find_first_of("\r\n", begin), text.size());
  std::size_t first = begin - std::min(begin - start, kReach);
  std::size_t last = std::min(stop, begin + kReach);
  while (first < begin && !starts_character(text[first])) ++first;
  while (last > begin && last < stop && !starts_character(text[last])) --last;

  std::string line(text.substr(first, last - first));
  std::ranges::replace_if(
      line, [](unsigned char byte) { return std::iscntrl(byte) != 0; }, ' ');
  const std::string_view lead = first > start ? "..." : "";
  const std::size_t indent = lead.size() + characters(text.substr(first, begin - first));
  const std::size_t width = characters(text.substr(begin, std::clamp(end, begin, last) - begin));
  return fmt::format("{}: {}\n  {}{}{}\n  {}^{}", place_of(file, text, begin), message, lead, line,
                     last < stop ? "..." : "", std::string(indent, ' '),
                     std::string(std::max<std::size_t>(width, 1) - 1, '~'));
}

std::string point_at(const Span& span, std::string_view message) {
  if (span.file == nullptr) return std::string(message);
  return point_at(span.file->name, span.file->text, span.begin, span.end, message);
}

std::string suggest(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr std::size_t kLongestName = 200;
  if (name.size() > kLongestName) return "";
  std::string_view nearest;
  std::size_t least = (name.size() + 2) / 3 + 1;
  for (const std::string_view candidate : candidates) {
    const std::size_t gap =
        std::max(candidate.size(), name.size()) - std::min(candidate.size(), name.size());
    if (candidate == name || gap >= least) continue;
    if (const std::size_t distance = edit_distance(name, candidate); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

}  // namespace regraft
