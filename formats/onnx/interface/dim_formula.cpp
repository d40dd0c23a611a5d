#include "formats/onnx/interface/dim_formula.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <limits>
#include <locale>

#include "regraft/characters.h"

namespace regraft::onnx {
namespace {

constexpr double kNoSize = std::numeric_limits<double>::quiet_NaN();

double floor_mod(double a, double b) { return a - b * std::floor(a / b); }

double call_function(const std::string& name, const std::vector<double>& arguments) {
  if (std::ranges::any_of(arguments, [](double x) { return std::isnan(x); })) return kNoSize;
  if (name == "min") return std::ranges::min(arguments);
  if (name == "max") return std::ranges::max(arguments);
  if (name == "floor" || name == "floordiv") {
    return std::floor(arguments.size() == 2 ? arguments[0] / arguments[1] : arguments[0]);
  }
  if (name == "ceil" || name == "ceiling") return std::ceil(arguments[0]);
  return name == "mod" && arguments.size() == 2 ? floor_mod(arguments[0], arguments[1]) : kNoSize;
}

/// Evaluates as it parses. A dim without a size is NaN.
class FormulaReader {
 public:
  FormulaReader(std::string_view text, const Sizes& sizes) : rest_(text), sizes_(sizes) {}

  std::optional<DimFormula> read() && {
    constexpr double kLargest = 0x1p53;
    const double value = sum();
    if (is_malformed_ || !rest_.empty()) return std::nullopt;
    if (value >= 0 && value < kLargest && value == std::floor(value)) {
      formula_.size = static_cast<std::int64_t>(value);
    }
    return std::move(formula_);
  }

 private:
  std::string_view take_while(bool (*belongs)(char)) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view mark) {
    formula_.text += take_while([](char c) { return c == ' '; });
    if (!rest_.starts_with(mark)) return false;
    formula_.text += mark;
    rest_.remove_prefix(mark.size());
    return true;
  }

  double sum() {
    for (double value = product();;) {
      if (accept("+")) {
        value += product();
      } else if (accept("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    for (double value = power();;) {
      if (accept("*")) {
        value *= power();
      } else if (accept("//")) {
        value = std::floor(value / power());
      } else if (accept("/")) {
        value /= power();
      } else if (accept("%")) {
        value = floor_mod(value, power());
      } else {
        return value;
      }
    }
  }

  double power() {
    if (accept("-")) return -power();
    const double base = operand();
    if (!accept("**")) return base;
    const double exponent = power();
    return std::isnan(base + exponent) ? kNoSize : std::pow(base, exponent);
  }

  double operand() {
    if (accept("(")) return closed(sum());
    const std::string_view word =
        take_while([](char c) { return std::isalnum(c, std::locale::classic()) || c == '_'; });
    if (word.empty() || is_digit(word.front())) return number(word);
    if (rest_.starts_with('(')) {
      formula_.text += word;
      std::vector<double> arguments;
      while (accept(arguments.empty() ? "(" : ",")) arguments.push_back(sum());
      return closed(call_function(boost::to_lower_copy(std::string(word)), arguments));
    }
    formula_.names.push_back(word);
    const auto size = sizes_.find(word);
    formula_.text += size == sizes_.end() ? std::string(word) : std::to_string(size->second);
    return size == sizes_.end() ? kNoSize : static_cast<double>(size->second);
  }

  double number(std::string_view digits) {
    is_malformed_ |= digits.empty() || !std::ranges::all_of(digits, is_digit);
    formula_.text += digits;
    return is_malformed_ ? kNoSize : std::stod(std::string(digits));
  }

  double closed(double value) {
    is_malformed_ |= !accept(")");
    return value;
  }

  std::string_view rest_;
  const Sizes& sizes_;
  DimFormula formula_;
  bool is_malformed_ = false;
};

}  // namespace

std::optional<DimFormula> DimFormula::read(std::string_view text, const Sizes& sizes) {
  // This bounds the depth of the recursion, and keeps every number within a double's range.
  constexpr std::size_t kLongest = 300;
  if (text.size() > kLongest) return std::nullopt;
  return FormulaReader(text, sizes).read();
}

}  // namespace regraft::onnx
