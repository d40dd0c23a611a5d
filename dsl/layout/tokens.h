// The tokens of any text, also one that does not parse. The grammar needs none, but tools that
// work on a rule file as it is written do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace regraft::dsl {

struct Token {
  /// A Word includes an op's domain, and a String its prefix and fields.
  enum class Kind : std::uint8_t { Word, Number, String, Sign };

  Kind kind = Kind::Sign;
  std::size_t begin = 0;
  std::string_view text;

  std::size_t end() const { return begin + text.size(); }
  bool opens() const { return text == "(" || text == "[" || text == "{"; }
  bool closes() const { return text == ")" || text == "]" || text == "}"; }
};

/// Only spaces and comments lie between them. They view `text`.
std::vector<Token> tokenize(std::string_view text);

/// The index of the first token that begins at or after `offset`.
std::size_t token_from(const std::vector<Token>& tokens, std::size_t offset);

}  // namespace regraft::dsl
