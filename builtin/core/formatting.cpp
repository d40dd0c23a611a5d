// Python's `format`, and the string methods that pad.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "builtin/core/arguments.h"
#include "builtin/core/core.h"
#include "regraft/characters.h"
#include "regraft/limits.h"
#include "regraft/operators.h"
#include "regraft/tensor_math.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;

/// `[[fill]align][sign][#][0][width][grouping][.precision][type]`; an absent letter is 0.
struct Spec {
  std::string_view fill;
  char align = 0;
  char sign = 0;
  bool alternate = false;
  bool zeros = false;
  std::size_t width = 0;
  char grouping = 0;
  std::optional<std::size_t> precision;
  char type = 0;
};

bool is_among(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

char take(std::string_view& text, std::string_view letters) {
  if (text.empty() || !is_among(text[0], letters)) return 0;
  const char letter = text[0];
  text.remove_prefix(1);
  return letter;
}

std::size_t take_number(std::string_view& text) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  check_list_size(error == std::errc::result_out_of_range ? SIZE_MAX : number);
  text = {end, text.end()};
  return number;
}

Spec parse_spec(std::string_view whole) {
  constexpr std::string_view kAligns = "<>^=";
  Spec spec;
  std::string_view text = whole;
  if (const auto characters = split_characters(text);
      characters.size() > 1 && is_among(characters[1][0], kAligns)) {
    spec.fill = characters[0];
    text.remove_prefix(spec.fill.size());
  }
  spec.align = take(text, kAligns);
  spec.sign = take(text, "+- ");
  spec.alternate = take(text, "#") != 0;
  spec.zeros = take(text, "0") != 0;
  spec.width = take_number(text);
  spec.grouping = take(text, ",_");
  if (take(text, ".") != 0) spec.precision = take_number(text);
  spec.type = take(text, "sbdoxXeEfFgG%");
  if (!text.empty()) throw Error(fmt::format("'{}' is not a format specifier", whole));
  if (spec.fill.empty()) spec.fill = spec.zeros ? "0" : " ";
  return spec;
}

/// `=` puts the padding between `prefix` and `body`.
std::string pad(std::string_view prefix, std::string_view body, const Spec& spec, char align) {
  const std::size_t missing =
      spec.width - std::min(spec.width, prefix.size() + count_characters(body));
  const std::size_t before = align == '<' ? 0 : align == '^' ? missing / 2 : missing;
  std::string text(align == '=' ? prefix : "");
  for (std::size_t i = 0; i < before; ++i) text += spec.fill;
  if (align != '=') text += prefix;
  text += body;
  for (std::size_t i = before; i < missing; ++i) text += spec.fill;
  return text;
}

std::string format_text(std::string_view text, const Spec& spec) {
  if (spec.type != 0 && spec.type != 's') {
    throw Error(fmt::format("the format '{}' is for numbers", spec.type));
  }
  if (spec.precision && *spec.precision < count_characters(text)) {
    text = {text.data(), split_characters(text)[*spec.precision].data()};
  }
  return pad("", text, spec, spec.align != 0 ? spec.align : '<');
}

/// Without its sign.
std::string real_digits(const Datum& number, const Spec& spec) {
  constexpr std::size_t kUsualPrecision = 6;
  constexpr double kPercent = 100;
  const double size = std::abs(number.as_float());
  const std::size_t precision = spec.precision.value_or(kUsualPrecision);
  if (spec.type == '%') return fmt::format("{:.{}f}%", size * kPercent, precision);
  if (spec.type != 0) {
    const std::string form =
        fmt::format("{{:{}.{}{}}}", spec.alternate ? "#" : "", precision, spec.type);
    return fmt::format(fmt::runtime(form), size);
  }
  std::string digits =
      spec.precision ? fmt::format("{:.{}g}", size, precision) : str(nullptr, number);
  if (digits.starts_with('-')) digits.erase(0, 1);
  return digits.find_first_not_of("0123456789") == std::string::npos ? digits + ".0" : digits;
}

std::string grouped(std::string_view digits, std::size_t whole, std::size_t size, char separator) {
  std::string text;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if (i > 0 && i < whole && (whole - i) % size == 0) text += separator;
    text += digits[i];
  }
  return text;
}

std::string format_number(const Datum& number, const Spec& spec) {
  const bool is_whole = !number.is(Kind::Float) && !is_among(spec.type, "eEfFgG%");
  if (spec.type == 's' || (!is_whole && is_among(spec.type, "bdoxX"))) {
    throw Error(fmt::format("the format '{}' is not for {}", spec.type, describe(number.kind())));
  }
  const bool is_negative = std::signbit(number.as_float());
  std::string prefix = is_negative ? "-" : "";
  if (!is_negative && is_among(spec.sign, "+ ")) prefix += spec.sign;
  const bool is_decimal = !is_among(spec.type, "boxX");
  if (!is_decimal && spec.alternate) prefix += {'0', spec.type};

  std::string digits;
  if (is_whole) {
    const std::uint64_t bits = number.as_int();
    digits = fmt::format(fmt::runtime(fmt::format("{{:{}}}", is_decimal ? 'd' : spec.type)),
                         is_negative ? -bits : bits);
  } else {
    digits = real_digits(number, spec);
  }
  if (spec.grouping != 0) {
    const std::size_t whole = is_whole ? digits.size() : digits.find_first_not_of("0123456789");
    digits = grouped(digits, std::min(whole, digits.size()), is_decimal ? 3 : 4, spec.grouping);
  }
  return pad(prefix, digits, spec, spec.align != 0 ? spec.align : spec.zeros ? '=' : '>');
}

Datum format(const Operand& operand, const std::optional<std::string>& spec) {
  const Datum value = unwrap_scalar(operand.datum);
  if (value.is_unknown()) return Datum::unknown();
  if (!spec || spec->empty()) return str(operand.graph, operand.datum);
  if (value.is(Kind::Dim)) return Datum::unknown();
  if (value.is_number()) return format_number(value, parse_spec(*spec));
  return format_text(str(operand.graph, value), parse_spec(*spec));
}

/// `field` is `[position][:spec]`; without a position it takes the `next` argument.
Datum format_field(const Graph* graph, std::string_view field, Rest values, std::size_t& next) {
  std::string_view rest = field;
  const std::size_t position = rest.empty() || rest[0] == ':' ? next++ : take_number(rest);
  if ((!rest.empty() && take(rest, ":") == 0) || position >= values.arguments.size()) {
    throw Error(fmt::format("no argument is given for '{{{}}}'", field));
  }
  return format({graph, values.arguments[position]}, std::string(rest));
}

Datum format_fields(const Operand& form, Rest values) {
  if (form.datum.is_unknown()) return form.datum;
  std::string text;
  std::size_t next = 0;
  for (std::string_view rest = form.datum.as_string(); !rest.empty();) {
    const bool is_doubled = rest.starts_with("{{") || rest.starts_with("}}");
    if (is_doubled || !is_among(rest[0], "{}")) {
      text += rest[0];
      rest.remove_prefix(is_doubled ? 2 : 1);
      continue;
    }
    const std::size_t end = rest.find('}');
    if (end == 0 || end == std::string_view::npos) throw Error("a brace is not paired or doubled");
    const Datum piece = format_field(form.graph, rest.substr(1, end - 1), values, next);
    if (piece.is_unknown()) return Datum::unknown();
    text += piece.as_string();
    check_list_size(text.size());
    rest.remove_prefix(end + 1);
  }
  return text;
}

Datum spell(const Operand& operand) {
  return operand.datum.is_unknown() ? operand.datum : repr(operand.graph, operand.datum);
}

Spec padding(std::int64_t width, std::string_view fill) {
  if (count_characters(fill) != 1) throw Error("the fill must be one character");
  const std::size_t size = std::max<std::int64_t>(width, 0);
  check_list_size(size);
  return {.fill = fill, .width = size};
}

auto justifying(char align) {
  return
      [align](const std::string& text, std::int64_t width, const std::optional<std::string>& fill) {
        return pad("", text, padding(width, fill.value_or(" ")), align);
      };
}

std::string fill_with_zeros(const std::string& text, std::int64_t width) {
  const std::size_t sign = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  return pad(text.substr(0, sign), text.substr(sign), padding(width, "0"), '=');
}

}  // namespace

void register_formatting(Registry& registry) {
  registry.function("format(x, spec)", "A number or a text as a format specifier asks.", format);
  registry.function("repr(x)", "Anything as a rule would spell it.", spell);
  registry.function(".format(text, *values)", "The text with its {} fields filled in.",
                    format_fields);
  registry.function(".ljust(text, width, fill)", "The text padded at its end.", justifying('<'));
  registry.function(".rjust(text, width, fill)", "The text padded at its start.", justifying('>'));
  registry.function(".zfill(text, width)", "The text padded with zeros, after any sign.",
                    fill_with_zeros);
}

}  // namespace regraft::builtin
