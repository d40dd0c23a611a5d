#include "dsl/lower/literals.h"

#include <climits>
#include <string>

#include "regraft/characters.h"

namespace regraft::dsl {

std::optional<Datum> parse_number(std::string_view text) {
  std::string digits(text.substr(text.starts_with('+') ? 1 : 0));
  const std::size_t start = digits.starts_with('-') ? 1 : 0;
  if (digits.find_first_of(".0123456789") != start) return std::nullopt;
  std::erase(digits, '_');
  if (digits.compare(start, 2, "0x") == 0) {
    return parse_whole<std::int64_t>(digits.erase(start, 2), 16);
  }
  if (digits.find_first_of(".eE") != std::string::npos) return parse_whole<double>(digits);
  return parse_whole<std::int64_t>(digits);
}

std::optional<Datum> reserved_value(std::string_view word) {
  if (word == "True" || word == "False") return word == "True";
  if (word == "None") return Datum();
  return std::nullopt;
}

std::optional<Datum> named_value(const Context& context, const Syntax& name) {
  if (auto reserved = reserved_value(name.text)) return reserved;
  if (const Definition* param = context.find(Space::Param, name)) return param->value;
  if (const auto dtype = find_dtype(name.text)) return *dtype;
  return std::nullopt;
}

int lower_version(const Context& context, const Syntax& number) {
  const auto value = parse_number(number.text);
  if (value && value->is(Datum::Kind::Int) && value->as_int() >= 0 && value->as_int() < INT_MAX) {
    return static_cast<int>(value->as_int());
  }
  context.error(number, "expected the number of an operator set, such as 17");
  return 0;
}

}  // namespace regraft::dsl
