// Python's string methods. Letter case, digits and white space are those of ASCII.
#include <algorithm>
#include <unordered_set>

#include "builtin/core/arguments.h"
#include "builtin/core/core.h"
#include "regraft/characters.h"
#include "regraft/limits.h"
#include "regraft/operators.h"

namespace regraft::builtin {
namespace {

using Text = const std::string&;
using OptionalText = const std::optional<std::string>&;
using Limit = std::optional<std::int64_t>;
constexpr std::size_t kNowhere = std::string::npos;
constexpr std::string_view kSmall = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view kDigits = "0123456789";

/// No limit, or a negative one, allows any number.
std::size_t allowed(Limit limit) { return limit.value_or(-1) < 0 ? SIZE_MAX : *limit; }

std::string mirror(Text text) { return {text.rbegin(), text.rend()}; }

Datum to_text(const Operand& operand) {
  return operand.datum.is_unknown() ? operand.datum : str(operand.graph, operand.datum);
}

/// `affixes` is one string, or a list of which any will do.
template <class Test>
Datum has_affix(const Datum& affixes, Test test) {
  if (!is_known(affixes)) return Datum::unknown();
  if (!affixes.is(Datum::Kind::List)) return test(affixes.as_string());
  return std::ranges::any_of(affixes.as_list(), test, &Datum::as_string);
}

Datum starts_with(Text text, const Datum& prefixes) {
  return has_affix(prefixes, [&](Text prefix) { return text.starts_with(prefix); });
}

Datum ends_with(Text text, const Datum& suffixes) {
  return has_affix(suffixes, [&](Text suffix) { return text.ends_with(suffix); });
}

Datum remove_prefix(Text text, Text prefix) {
  return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

Datum remove_suffix(Text text, Text suffix) {
  return text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0));
}

Datum character_position(std::string_view text, std::size_t byte) {
  return byte == kNowhere ? Datum(-1) : Datum(count_characters(text.substr(0, byte)));
}

Datum find_first(Text text, Text part, Limit start) {
  if (!start) return character_position(text, find_text(text, part));
  if (*start > static_cast<std::int64_t>(count_characters(text))) return -1;
  const std::size_t from = slice(nullptr, text, {}, *start, {}).as_string().size();
  return character_position(text, find_text(text, part, from));
}

Datum find_last(Text text, Text part) {
  const std::size_t from_end = find_text(mirror(text), mirror(part));
  return character_position(text,
                            from_end == kNowhere ? kNowhere : text.size() - part.size() - from_end);
}

std::vector<std::string> split_words(Text text, std::size_t cuts) {
  std::vector<std::string> words;
  std::size_t begin = text.find_first_not_of(kWhitespace);
  while (begin != kNowhere) {
    const std::size_t end = words.size() < cuts ? text.find_first_of(kWhitespace, begin) : kNowhere;
    words.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(kWhitespace, end);
  }
  return words;
}

std::vector<std::string> split(Text text, OptionalText separator, Limit limit) {
  if (!separator) return split_words(text, allowed(limit));
  if (separator->empty()) throw Error("the separator is empty");
  std::vector<std::string> parts;
  for (std::size_t begin = 0;;) {
    const std::size_t end =
        parts.size() < allowed(limit) ? find_text(text, *separator, begin) : kNowhere;
    parts.push_back(text.substr(begin, end - begin));
    if (end == kNowhere) return parts;
    begin = end + separator->size();
  }
}

std::vector<std::string> split_from_end(Text text, OptionalText separator, Limit limit) {
  std::vector<std::string> parts =
      split(mirror(text), separator ? std::optional(mirror(*separator)) : std::nullopt, limit);
  std::ranges::reverse(parts);
  std::ranges::transform(parts, parts.begin(), mirror);
  return parts;
}

std::vector<std::string> partition(Text text, Text separator) {
  const std::vector<std::string> parts = split(text, separator, 1);
  if (parts.size() == 1) return {text, "", ""};
  return {parts[0], separator, parts[1]};
}

std::vector<std::string> partition_from_end(Text text, Text separator) {
  const std::vector<std::string> parts = split_from_end(text, separator, 1);
  if (parts.size() == 1) return {"", "", text};
  return {parts[0], separator, parts[1]};
}

std::vector<std::string> split_lines(Text text) {
  std::vector<std::string> lines;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    lines.push_back(text.substr(begin, end - begin));
    begin = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return lines;
}

Datum join(Text separator, const Sequence& parts) {
  if (!is_known(parts.datum())) return Datum::unknown();
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i].as_string();
    check_list_size(text.size());
  }
  return text;
}

Datum replace(Text text, Text old_part, Text new_part, Limit limit) {
  if (old_part.empty()) throw Error("the text to replace is empty");
  return join(new_part, Sequence({nullptr, Datum::list_of(split(text, old_part, limit))}));
}

auto stripping(bool front, bool back) {
  return [front, back](Text text, OptionalText unwanted) {
    const std::vector<std::string_view> listed =
        split_characters(unwanted ? *unwanted : kWhitespace);
    const std::unordered_set<std::string_view> set(listed.begin(), listed.end());
    const auto is_kept = [&](std::string_view character) { return !set.contains(character); };
    const std::vector<std::string_view> characters = split_characters(text);
    const auto first = std::ranges::find_if(characters, is_kept);
    if (first == characters.end()) return std::string();
    const auto last = std::find_if(characters.rbegin(), characters.rend(), is_kept);
    return std::string(front ? first->data() : text.data(),
                       back ? last->data() + last->size() : text.data() + text.size());
  };
}

char lowered(char letter) {
  return kCapitals.find(letter) == kNowhere ? letter : kSmall[letter - 'A'];
}
char raised(char letter) {
  return kSmall.find(letter) == kNowhere ? letter : kCapitals[letter - 'a'];
}

std::string to_lower(std::string text) {
  std::ranges::transform(text, text.begin(), lowered);
  return text;
}

std::string to_upper(std::string text) {
  std::ranges::transform(text, text.begin(), raised);
  return text;
}

std::string capitalize(Text text) {
  std::string result = to_lower(text);
  if (!result.empty()) result[0] = raised(result[0]);
  return result;
}

std::string title(std::string text) {
  bool in_word = false;
  for (char& letter : text) {
    letter = in_word ? lowered(letter) : raised(letter);
    in_word = lowered(letter) != raised(letter);
  }
  return text;
}

bool is_lower(Text text) { return text == to_lower(text) && text != to_upper(text); }
bool is_upper(Text text) { return text == to_upper(text) && text != to_lower(text); }

auto consisting_of(std::initializer_list<std::string_view> classes) {
  std::string characters;
  for (const std::string_view members : classes) characters += members;
  return [characters](Text text) {
    return !text.empty() && text.find_first_not_of(characters) == kNowhere;
  };
}

}  // namespace

void register_strings(Registry& registry) {
  registry.function("str(x)", "Anything as text.", to_text);
  registry.function(".startswith(text, prefix)",
                    "Whether it starts with this, or with one of these.", starts_with);
  registry.function(".endswith(text, suffix)", "Whether it ends with this, or with one of these.",
                    ends_with);
  registry.function(".removeprefix(text, prefix)", "The text without that start.", remove_prefix);
  registry.function(".removesuffix(text, suffix)", "The text without that end.", remove_suffix);
  registry.function(".find(text, part, start)", "Where the part first starts, or -1.", find_first);
  registry.function(".rfind(text, part)", "Where the part last starts, or -1.", find_last);
  registry.function(".split(text, sep, maxsplit)", "The parts between separators, or the words.",
                    split);
  registry.function(".rsplit(text, sep, maxsplit)", "As split, but counts cuts from the end.",
                    split_from_end);
  registry.function(".join(sep, parts)", "The parts with the separator between them.", join);
  registry.function(".replace(text, old, new, count)", "The text with a part replaced.", replace);
  registry.function(".strip(text, chars)", "The text without these, or white space, at its ends.",
                    stripping(true, true));
  registry.function(".lstrip(text, chars)", "As strip, at the start.", stripping(true, false));
  registry.function(".rstrip(text, chars)", "As strip, at the end.", stripping(false, true));
  registry.function(".lower(text)", "The text in lower case.", to_lower);
  registry.function(".upper(text)", "The text in upper case.", to_upper);
  registry.function(".isdigit(text)", "Whether it is one or more digits.",
                    consisting_of({kDigits}));
  registry.function(".isalpha(text)", "Whether it is one or more letters.",
                    consisting_of({kSmall, kCapitals}));
  registry.function(".isalnum(text)", "Whether it is one or more letters or digits.",
                    consisting_of({kSmall, kCapitals, kDigits}));
  registry.function(".isspace(text)", "Whether it is white space, and not empty.",
                    consisting_of({kWhitespace}));
  registry.function(".islower(text)", "Whether it has letters, all in lower case.", is_lower);
  registry.function(".isupper(text)", "Whether it has letters, all in upper case.", is_upper);
  registry.function(".capitalize(text)", "The text with only its first letter in upper case.",
                    capitalize);
  registry.function(".title(text)", "The text with each word capitalized.", title);
  registry.function(".partition(text, sep)",
                    "What is before the first separator, it, and the rest.", partition);
  registry.function(".rpartition(text, sep)", "As partition, at the last separator.",
                    partition_from_end);
  registry.function(".splitlines(text)", "The lines, without their ends.", split_lines);
}

}  // namespace regraft::builtin
