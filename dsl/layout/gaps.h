// What the syntax says of the space before each token.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "dsl/layout/tokens.h"
#include "dsl/syntax.h"

namespace regraft::dsl {

/// Why a long line may break at a gap. It breaks at the earlier kinds first.
enum class Break : std::uint8_t {
  Value,  ///< After the `=` of a declaration or clause.
  Preposition,
  Comma,
  Generator,
  Bar,
  Else,
  If,
  Or,
  And,
  Compare,
  Sum,
  Product,
  Pieces,  ///< Between strings that are joined.
  Never,
};

/// The braces that hold statements.
enum class Braces : std::uint8_t { None, Clauses, Graph };

struct Gap {
  /// On one line.
  std::uint8_t spaces = 1;
  Break may_break = Break::Never;
  /// Whether the token starts a declaration, a clause, a part of an op or a step of a graph.
  bool starts_statement = false;
  /// Whether that has a line of its own even if the whole block would fit on one.
  bool starts_line = false;
  bool follows_blank_line = false;

  /// If the token is an opening bracket: what it holds, and the index of the closing one.
  Braces braces = Braces::None;
  std::size_t partner = 0;
};

/// One for each token of a file without syntax errors, and one for its end.
std::vector<Gap> plan_gaps(const std::vector<Token>& tokens, const SyntaxFile& file);

}  // namespace regraft::dsl
