// Strings are UTF-8, and rules count them in characters, as Python does. A byte that continues no
// character, as in a binary attribute, goes with the one before it.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace regraft {

inline constexpr std::string_view kWhitespace = " \t\n\v\f\r";

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
/// As in a name, so `_` is one.
inline bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
inline bool is_quote(char c) { return c == '"' || c == '\''; }

inline std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

/// The number that all of the text spells, as `std::from_chars` reads it with these options.
template <class Number, class... Options>
std::optional<Number> parse_whole(std::string_view text, Options... options) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, options...);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

/// As `text.find(part, from)`, which can take quadratic time.
inline std::size_t find_text(std::string_view text, std::string_view part, std::size_t from = 0) {
  const std::string_view rest = text.substr(from);
  const void* const found = memmem(rest.data(), rest.size(), part.data(), part.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

inline bool starts_character(char byte) { return (static_cast<unsigned char>(byte) >> 6U) != 2; }

inline std::size_t count_characters(std::string_view text) {
  return text.empty() ? 0 : 1 + std::ranges::count_if(text.substr(1), starts_character);
}

inline std::vector<std::string_view> split_characters(std::string_view text) {
  std::vector<std::string_view> characters;
  while (!text.empty()) {
    const auto size = std::find_if(text.begin() + 1, text.end(), starts_character) - text.begin();
    characters.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return characters;
}

}  // namespace regraft
