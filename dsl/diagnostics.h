// Gathers the errors and warnings of one load, so that all are reported at once.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "engine/support/source.h"

namespace regraft::dsl {

/// An error or a warning in parts, for a program to place.
struct Finding {
  bool is_warning = false;
  /// Empty if it has no place.
  std::string file;
  std::string place;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string message;
};

class Diagnostics {
 public:
  void error(const Span& span, std::string_view message);
  /// An error that also points at a second place, such as an earlier declaration.
  void error(const Span& span, std::string_view message, const Span& other, std::string_view note);
  /// An error whose message shows its own place; `span` only orders it among the others.
  void error(const Span& span, const SourceError& error);
  void warning(const Span& span, std::string_view message);
  void warning(const Span& span, std::string_view message, const Span& other,
               std::string_view note);

  /// Counts repeats too, so a step can tell whether it failed by comparing before and after.
  std::size_t error_count() const { return errors_.count; }
  /// Whether further errors are only counted, and so are not worth a suggestion.
  bool is_full() const { return errors_.entries.size() >= kMostShown; }

  /// File by file, in the order of the text.
  std::vector<std::string> errors() const { return errors_.sorted(); }
  std::vector<std::string> warnings() const { return warnings_.sorted(); }
  std::vector<Finding> findings() const;

 private:
  static constexpr std::size_t kMostShown = 100;

  struct Entry {
    Span span;
    /// With its line and a caret, and without.
    std::string text;
    std::string message;
  };

  struct Log {
    std::string_view prefix;
    std::vector<Entry> entries;
    /// A named pattern is checked wherever it is used, but each of its faults is shown once.
    std::set<std::tuple<const SourceFile*, std::uint32_t, std::string>> seen;
    std::size_t count = 0;
    bool overflowed = false;

    bool admit(const Span& span, std::string_view message);
    void add(const Span& span, std::string_view message, const Span& other, std::string_view note);
    std::vector<std::string> sorted() const;
  };

  Log errors_;
  Log warnings_{.prefix = "warning: "};
};

/// "1 operand", "2 operands".
std::string count_of(std::size_t count, std::string_view noun);
/// "2 operands", "1 to 3 operands" or, if `most` is `SIZE_MAX`, "at least 1 operand".
std::string count_of(std::size_t least, std::size_t most, std::string_view noun);

}  // namespace regraft::dsl
