#include "ops/onnx/dims/dim_names.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "regraft/characters.h"

namespace regraft::onnx {
namespace {

/// In lower case and without punctuation. Letters beyond ASCII stay as they are.
std::string letters_and_digits(std::string_view name) {
  std::string text;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z') {
      text += static_cast<char>(c - 'A' + 'a');
    } else if ((c >= 'a' && c <= 'z') || is_digit(c) || static_cast<signed char>(c) < 0) {
      text += c;
    }
  }
  return text;
}

}  // namespace

bool is_placeholder(Symbol name) {
  static constexpr std::string_view kWords[] = {
      "any",     "arbitrary", "auto",  "dyn",         "dynamic", "free",    "na",
      "nan",     "nil",       "none",  "null",        "unk",     "undef",   "undefined",
      "unknown", "unnamed",   "unset", "unspecified", "var",     "variable"};
  static constexpr std::string_view kEndings[] = {"",          "axes",  "axis", "dim",
                                                  "dimension", "shape", "size"};
  const std::string text = letters_and_digits(name.str());
  if (name.str().starts_with(kFormulaMark) || std::ranges::all_of(text, is_digit)) return true;
  return std::ranges::any_of(kWords, [&](std::string_view word) {
    return text.starts_with(word) &&
           std::ranges::count(kEndings, std::string_view(text).substr(word.size())) != 0;
  });
}

bool is_generated(Symbol name) {
  const std::string text = letters_and_digits(name.str());
  const std::string_view stem =
      std::string_view(text).substr(0, text.find_last_not_of("0123456789") + 1);
  return stem.size() < text.size() && (stem == "unk" || stem.ends_with("dynamicdimension"));
}

bool is_named_after_value(Dim dim) {
  return dim.is_named() && dim.name().str().starts_with(kFormulaMark) &&
         dim.name().str().find('[') != std::string_view::npos;
}

}  // namespace regraft::onnx
