// Places in a text as the Language Server Protocol counts them.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace regraft::tools::lsp {

/// From 0. A character is a unit of UTF-16.
struct Position {
  std::size_t line = 0;
  std::size_t character = 0;
};

/// The lines of a text in UTF-8, which must outlive this.
class Lines {
 public:
  explicit Lines(std::string_view text);

  Position position(std::size_t offset) const;
  /// A position beyond the end of its line, or of the text, means that end.
  std::size_t offset(Position position) const;

 private:
  std::string_view text_;
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace regraft::tools::lsp
