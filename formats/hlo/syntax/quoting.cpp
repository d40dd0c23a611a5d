#include "formats/hlo/syntax/quoting.h"

#include <fmt/core.h>

#include <charconv>

namespace regraft::hlo {
namespace {

constexpr std::string_view kEscapeLetters = "abfnrtv\"\\";
constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v\"\\";

/// Takes the escape that `rest` starts with, less its backslash.
char take_escape(std::string_view& rest) {
  const bool is_hex = rest.front() == 'x';
  const std::string_view digits = is_hex ? rest.substr(1, 2) : rest.substr(0, 3);
  unsigned byte = 0;
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, is_hex ? 16 : 8);
  if (error == std::errc()) {
    rest.remove_prefix(stop - rest.data());
    return static_cast<char>(byte);
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  const std::size_t index = kEscapeLetters.find(letter);
  return index == std::string_view::npos ? letter : kEscaped[index];
}

}  // namespace

std::string unquote(std::string_view quoted) {
  std::string text;
  std::string_view rest = quoted.substr(1, quoted.size() - 2);
  while (true) {
    const std::size_t backslash = rest.find('\\');
    text += rest.substr(0, backslash);
    if (backslash == std::string_view::npos) return text;
    rest.remove_prefix(backslash + 1);
    text += take_escape(rest);
  }
}

void print_quoted(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) {
    if (const std::size_t index = kEscaped.find(c); index != std::string_view::npos) {
      out += '\\';
      out += kEscapeLetters[index];
    } else if (c < ' ' || c > '~') {
      out += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

}  // namespace regraft::hlo
