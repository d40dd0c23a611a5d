#include "dsl/layout/tokens.h"

#include <algorithm>
#include <array>

#include "regraft/characters.h"
#include "regraft/limits.h"

namespace regraft::dsl {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  /// False at the end.
  bool skip_to_token() {
    while (!done() && (is_space(peek()) || peek() == '#')) {
      at_ = peek() == '#' ? std::min(text_.find('\n', at_), text_.size()) : at_ + 1;
    }
    return !done();
  }

  Token next() {
    const std::size_t begin = at_;
    const Token::Kind kind = scan();
    return {kind, begin, text_.substr(begin, at_ - begin)};
  }

 private:
  bool done() const { return at_ >= text_.size(); }
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  bool take(std::string_view expected) {
    if (!text_.substr(at_).starts_with(expected)) return false;
    at_ += expected.size();
    return true;
  }
  bool take_word() {
    const std::size_t begin = at_;
    while (is_letter(peek()) || is_digit(peek())) ++at_;
    return at_ > begin;
  }

  Token::Kind scan() {
    if (is_quote(peek()) || ((peek() == 'r' || peek() == 'f') && is_quote(peek(1)))) {
      scan_string();
      return Token::Kind::String;
    }
    if (is_letter(peek())) {
      take_word();
      scan_domain();
      return Token::Kind::Word;
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      scan_number();
      return Token::Kind::Number;
    }
    constexpr std::array kLongSigns = {"...", "**", "//", "==", "!=", "<=", ">=", "->"};
    if (std::ranges::none_of(kLongSigns, [&](const char* sign) { return take(sign); })) ++at_;
    return Token::Kind::Sign;
  }

  /// The rest of `com.microsoft::Gelu`, if the word starts such a name.
  void scan_domain() {
    const std::size_t word_end = at_;
    if (word_end <= plain_until_) return;
    while (peek() == '.' && (is_letter(peek(1)) || is_digit(peek(1)))) {
      ++at_;
      take_word();
    }
    if (take("::")) {
      take_word();
    } else {
      plain_until_ = at_;
      at_ = word_end;
    }
  }

  void scan_number() {
    if (take("0x")) {
      take_word();
      return;
    }
    while (take_word() || take(".")) {
      const bool is_exponent = text_[at_ - 1] == 'e' || text_[at_ - 1] == 'E';
      if (is_exponent && (peek() == '+' || peek() == '-')) ++at_;
    }
  }

  /// One that is never closed ends with its line, or with the text if its quotes are triple.
  void scan_string() {
    const bool has_fields = take("f");
    take("r");
    const std::string_view quote =
        text_.substr(at_, peek(1) == peek() && peek(2) == peek() ? 3 : 1);
    at_ += quote.size();
    while (!done() && !take(quote) && !(quote.size() == 1 && peek() == '\n')) {
      if (peek() == '\\' || (peek() == '{' && has_fields && peek(1) == '{')) {
        at_ = std::min(at_ + 2, text_.size());
      } else if (text_[at_++] == '{' && has_fields && depth_ < limits::kNesting) {
        scan_field();
      }
    }
  }

  /// Up to its closing brace or its specifier. It may hold the string's own kind of quotes.
  void scan_field() {
    ++depth_;
    for (std::size_t brackets = 0; skip_to_token();) {
      const Token token = next();
      if (brackets == 0 && (token.closes() || token.text == ":")) break;
      if (token.opens()) ++brackets;
      if (token.closes()) --brackets;
    }
    --depth_;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  /// The words of `a.b.c` up to here are known to be no domain.
  std::size_t plain_until_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (Scanner scanner(text); scanner.skip_to_token();) tokens.push_back(scanner.next());
  return tokens;
}

std::size_t token_from(const std::vector<Token>& tokens, std::size_t offset) {
  return std::ranges::lower_bound(tokens, offset, {}, &Token::begin) - tokens.begin();
}

}  // namespace regraft::dsl
