// What surrounds a place in a rule file. It goes by tokens, since the text there seldom parses.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "tools/lsp/analysis.h"

namespace regraft::tools::lsp {

struct Cursor {
  /// The word or string that it touches; else empty, at the cursor.
  dsl::Token token;
  bool is_in_comment = false;
  /// The tokens on either side of that, or empty.
  std::string_view previous;
  std::string_view next;
  /// The tokens of its declaration, up to the next.
  std::span<const dsl::Token> declaration;
  /// What is called by the innermost bracket around it, if that is a call's.
  std::string_view callee;
  /// Whether it is in a `pass`, or in a test's `run`.
  bool is_in_strategy = false;
};

Cursor cursor_at(const Analysis& analysis, std::size_t offset);

}  // namespace regraft::tools::lsp
