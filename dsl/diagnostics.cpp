#include "dsl/diagnostics.h"

#include <fmt/core.h>

#include <algorithm>

namespace regraft::dsl {

void Diagnostics::error(const Span& span, std::string_view message) {
  errors_.add(span, message, {}, {});
}

void Diagnostics::error(const Span& span, std::string_view message, const Span& other,
                        std::string_view note) {
  errors_.add(span, message, other, note);
}

void Diagnostics::error(const Span& span, const SourceError& error) {
  if (!errors_.admit(span, error.what())) return;
  errors_.entries.push_back({span, error.what(), error.what()});
}

void Diagnostics::warning(const Span& span, std::string_view message) {
  warning(span, message, {}, {});
}

void Diagnostics::warning(const Span& span, std::string_view message, const Span& other,
                          std::string_view note) {
  warnings_.add(span, message, other, note);
}

std::vector<Finding> Diagnostics::findings() const {
  std::vector<Finding> all;
  for (const Log* log : {&errors_, &warnings_}) {
    for (const auto& [span, text, message] : log->entries) {
      all.push_back({log == &warnings_, span.file != nullptr ? span.file->name : "", span.place(),
                     span.begin, span.end, message});
    }
  }
  return all;
}

bool Diagnostics::Log::admit(const Span& span, std::string_view message) {
  ++count;
  if (entries.size() < kMostShown) return seen.emplace(span.file, span.begin, message).second;
  overflowed = true;
  return false;
}

void Diagnostics::Log::add(const Span& span, std::string_view message, const Span& other,
                           std::string_view note) {
  if (!admit(span, message)) return;
  const std::string marked = fmt::format("{}{}", prefix, message);
  Entry entry{span, span.file != nullptr ? point_at(span, marked) : marked, std::string(message)};
  if (other.file != nullptr) {
    entry.text += "\n" + point_at(other, fmt::format("note: {}", note));
    entry.message += fmt::format("\n{}: {}", other.place(), note);
  }
  entries.push_back(std::move(entry));
}

std::vector<std::string> Diagnostics::Log::sorted() const {
  const auto position = [](const Entry& entry) {
    const SourceFile* file = entry.span.file;
    return std::pair(file != nullptr ? file->name : std::string_view(), entry.span.begin);
  };
  std::vector<Entry> ordered = entries;
  std::ranges::stable_sort(ordered, {}, position);
  std::vector<std::string> texts;
  texts.reserve(ordered.size() + 1);
  for (Entry& entry : ordered) texts.push_back(std::move(entry.text));
  if (overflowed) texts.push_back(fmt::format("there are more; only {} are shown", kMostShown));
  return texts;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string count_of(std::size_t least, std::size_t most, std::string_view noun) {
  if (least == most) return count_of(least, noun);
  if (most == SIZE_MAX) return "at least " + count_of(least, noun);
  return fmt::format("{} to {} {}s", least, most, noun);
}

}  // namespace regraft::dsl
