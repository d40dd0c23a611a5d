// The grammar's entry points. Spirit stays behind them, in grammar.cpp.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "dsl/diagnostics.h"
#include "dsl/syntax.h"

namespace regraft::dsl {

/// Text to parse, and where it stands in its file.
struct Fragment {
  const SourceFile* file = nullptr;
  std::string_view text;
  /// For text that was decoded from the file, as a YAML scalar is: the offset of each byte and of
  /// the end. Empty if `text` is a view of the file's own.
  std::span<const std::uint32_t> offsets;

  static Fragment whole(const SourceFile& file) { return {&file, file.text}; }
};

enum class Production : std::uint8_t {
  Term,
  Name,
  Target,
  Clauses,  ///< Gives a Block.
  Head,     ///< `name(a, b)`. Gives a List of the Name and the List of parameters.
  Op,       ///< What follows the keyword `op`.

};

/// Parses the whole fragment, or reports a syntax error and gives nothing.
std::optional<Syntax> parse(Production production, const Fragment& fragment,
                            Diagnostics& diagnostics);

/// The declarations in a fragment of a file's own text. After a syntax error it goes on at the
/// next line that starts one.
SyntaxFile parse_declarations(const Fragment& fragment, Diagnostics& diagnostics);

}  // namespace regraft::dsl
