#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "regraft/error.h"

namespace regraft {

/// A text that messages can point into.
struct SourceFile {
  std::string name;
  std::string text;
  /// Whether it is one of the rule files in the library.
  bool is_shipped = false;
};

/// A run of bytes in a source file, which must outlive it.
struct Span {
  const SourceFile* file = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  std::string_view text() const;
  /// "file:line:column", counting characters from 1.
  std::string place() const;
};

/// "file:line:column: message", then the line, then a caret under bytes `begin` to `end` of `text`.
std::string point_at(std::string_view file, std::string_view text, std::size_t begin,
                     std::size_t end, std::string_view message);
std::string point_at(const Span& span, std::string_view message);

/// An error whose message already shows its place in a text.
class SourceError : public Error {
 public:
  using Error::Error;
  SourceError(const Span& span, std::string_view message) : Error(point_at(span, message)) {}
};

/// "; did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
std::string suggest(std::string_view name, std::span<const std::string_view> candidates);

}  // namespace regraft
