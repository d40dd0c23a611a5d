// Something that a rule file can name, as an editor shows it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "engine/support/source.h"

namespace regraft::tools::lsp {

/// Where something is declared. `file` is empty for what is built in.
struct Origin {
  std::string_view file;
  std::string_view text;
  bool is_shipped = false;
  std::size_t begin = 0;
  std::size_t end = 0;

  static Origin of(const Span& span) {
    return {span.file->name, span.file->text, span.file->is_shipped, span.begin, span.end};
  }
};

struct Name {
  /// The values are the protocol's, for a completion.
  enum class Kind : std::uint8_t {
    Method = 2,
    Function = 3,
    Op = 4,
    Attribute = 5,
    Param = 6,
    Step = 9,
    Property = 10,
    Keyword = 14,
    File = 17,
  };

  Kind kind = Kind::Keyword;
  std::string label;
  /// In the rule language.
  std::string signature;
  std::string documentation;
  Origin origin;
};

}  // namespace regraft::tools::lsp
