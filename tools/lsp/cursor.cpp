#include "tools/lsp/cursor.h"

#include <algorithm>
#include <vector>

namespace regraft::tools::lsp {
namespace {

using dsl::Token;

/// The tokens from the last declaration that starts at or before token `index`, up to the next.
std::span<const Token> declaration_around(const Analysis& analysis, std::size_t index) {
  const std::vector<Token>& tokens = analysis.tokens();
  std::size_t first = 0;
  std::size_t last = tokens.size();
  for (const dsl::Declaration& declaration : analysis.module().file().declarations) {
    // Even a broken one has a name, which follows its keyword.
    const std::size_t name = dsl::token_from(tokens, declaration.name().span.begin);
    if (name > index) {
      last = std::min(last, name - 1);
    } else if (name > 0) {
      first = name - 1;
    }
  }
  return std::span(tokens).subspan(first, std::max(first, last) - first);
}

bool starts_test_clause(std::string_view word) {
  return word == "input" || word == "let" || word == "given" || word == "expect" || word == "set";
}

/// Follows the brackets and clauses of the declaration as far as the cursor.
void find_enclosure(Cursor& cursor) {
  const std::string_view keyword = cursor.declaration.empty() ? "" : cursor.declaration[0].text;
  cursor.is_in_strategy = keyword == "pass";
  std::vector<std::string_view> callees;
  const Token* previous = nullptr;
  for (const Token& token : cursor.declaration) {
    if (token.begin >= cursor.token.begin) break;
    if (token.opens()) {
      const bool is_call = token.text == "(" && previous != nullptr;
      callees.push_back(is_call ? previous->text : "");
    } else if (token.closes() && !callees.empty()) {
      callees.pop_back();
    } else if (keyword == "test" && (token.text == "run" || starts_test_clause(token.text))) {
      cursor.is_in_strategy = token.text == "run";
    }
    previous = &token;
  }
  if (!callees.empty()) cursor.callee = callees.back();
}

}  // namespace

Cursor cursor_at(const Analysis& analysis, std::size_t offset) {
  const std::vector<Token>& tokens = analysis.tokens();
  Cursor cursor{.token = {.kind = Token::Kind::Word, .begin = offset}};
  std::size_t index = dsl::token_from(tokens, offset);
  const auto touches = [&](std::size_t i) {
    return i < tokens.size() && tokens[i].kind != Token::Kind::Sign && tokens[i].begin <= offset &&
           offset <= tokens[i].end();
  };
  if (!touches(index) && index > 0 && touches(index - 1)) --index;
  const std::size_t following = touches(index) ? index + 1 : index;
  if (touches(index)) cursor.token = tokens[index];
  if (index > 0) cursor.previous = tokens[index - 1].text;
  if (following < tokens.size()) cursor.next = tokens[following].text;

  const std::size_t gap = std::min(index > 0 ? tokens[index - 1].end() : 0, cursor.token.begin);
  const auto space = std::string_view(analysis.file().text).substr(gap, cursor.token.begin - gap);
  cursor.is_in_comment = space.find('#', space.rfind('\n') + 1) != std::string_view::npos;
  cursor.declaration = declaration_around(analysis, index);
  find_enclosure(cursor);
  return cursor;
}

}  // namespace regraft::tools::lsp
