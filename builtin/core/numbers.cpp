// Functions of one number. Most also take a tensor, element by element.
#include <fmt/core.h>

#include <cmath>

#include "builtin/core/arguments.h"
#include "builtin/core/core.h"
#include "regraft/characters.h"
#include "regraft/detail/assumption_log.h"
#include "regraft/operators.h"
#include "regraft/tensor_blocks.h"
#include "regraft/tensor_elements.h"
#include "regraft/tensor_math.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;
using RealFunction = double (*)(double);

template <class Number>
Number parse(const std::string& text, std::string_view wanted) {
  std::string_view digits = text;
  digits.remove_prefix(std::min(digits.find_first_not_of(kWhitespace), digits.size()));
  digits = digits.substr(0, digits.find_last_not_of(kWhitespace) + 1);
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  if (const std::optional<Number> number = parse_whole<Number>(digits)) return *number;
  throw Error(fmt::format("cannot read {} as {}", repr(nullptr, text), wanted));
}

/// A tensor of one element, whatever its rank, stands for that element.
Datum scalar_of(const Operand& operand) {
  Datum data = operand.data();
  if (!data.is(Kind::Tensor)) return data;
  if (data.as_tensor().size() == 1) return element_at(data.as_tensor(), 0);
  throw Error(fmt::format("expected one number, found a tensor of type {}",
                          to_string(data.as_tensor().type())));
}

Datum to_int(const Operand& operand) {
  const Datum data = scalar_of(operand);
  if (is_indefinite(data)) return Datum::unknown();
  if (data.is(Kind::String)) return parse<std::int64_t>(data.as_string(), "an int");
  return data.is(Kind::Float) ? element::truncate(DType::I64, data.as_float()) : data.as_int();
}

Datum to_float(const Operand& operand) {
  const Datum data = scalar_of(operand);
  if (is_indefinite(data)) return Datum::unknown();
  if (data.is(Kind::String)) return parse<double>(data.as_string(), "a float");
  return data.is(Kind::Float) ? data : Datum(data.as_float());
}

Datum to_bool(const Datum& datum) { return to_datum(truth(datum)); }

Datum absolute(const Operand& operand) {
  const Datum data = operand.data();
  if (is_indefinite(data)) return Datum::unknown();
  if (!data.is(Kind::Tensor)) return std::signbit(data.as_float()) ? negate(data) : data;
  const Tensor tensor = data.as_tensor();
  if (is_float(tensor.dtype())) return map_floats(tensor, std::fabs);
  std::vector<std::int64_t> numbers = tensor.ints();
  if (!is_signed_integer(tensor.dtype())) return tensor;
  for (std::int64_t& number : numbers) {
    if (number < 0) number = negate(number).as_int();
    if (!element::fits(tensor.dtype(), number)) throw Error("integer overflow");
  }
  return Tensor::from_ints(tensor.dtype(), tensor.shape(), numbers);
}

/// As in Python's `math`, a number outside the domain is an error; as in NumPy, an element is not.
auto real(RealFunction function) {
  return [function](const Operand& operand) -> Datum {
    const Datum data = operand.data();
    if (is_indefinite(data)) return Datum::unknown();
    if (data.is(Kind::Tensor)) return map_floats(data.as_tensor(), function);
    const double result = function(data.as_float());
    if (std::isfinite(data.as_float()) && !std::isfinite(result)) {
      throw Error(fmt::format("there is no finite result for {}", repr(nullptr, data)));
    }
    return result;
  };
}

/// A number becomes an int, and a tensor keeps its element type.
auto rounding(RealFunction function) {
  return [function](const Operand& operand) -> Datum {
    const Datum data = operand.data();
    if (is_indefinite(data)) return Datum::unknown();
    if (data.is(Kind::Tensor)) {
      return is_float(data.as_tensor().dtype()) ? map_floats(data.as_tensor(), function) : data;
    }
    if (!data.is(Kind::Float)) return data.as_int();
    return element::truncate(DType::I64, function(data.as_float()));
  };
}

bool has_finite_elements(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  element::require_numeric(dtype);
  const char* const bytes = tensor.bytes().data();
  count_tensor_work(tensor.size());
  for (std::size_t i = 0, count = tensor.size(); i < count; ++i) {
    if (!std::isfinite(element::load_double(dtype, bytes, i))) return false;
  }
  return true;
}

Datum is_finite(const Operand& operand) {
  const Datum data = operand.data();
  if (is_indefinite(data)) return Datum::unknown();
  return data.is(Kind::Tensor) ? has_finite_elements(data.as_tensor())
                               : std::isfinite(data.as_float());
}

Datum assume_finite(const Graph& graph, ValueId value) {
  if (const auto tensor = graph.constant(value)) return has_finite_elements(*tensor);
  detail::AssumptionLog::note_finite(graph.label(value));
  return true;
}

}  // namespace

void register_numbers(Registry& registry) {
  registry.function("int(x)", "A number, a text or a one-element tensor as an int.", to_int);
  registry.function("float(x)", "A number, a text or a one-element tensor as a float.", to_float);
  registry.function("bool(x)", "Whether it counts as true.", to_bool);
  registry.function("abs(x)", "The absolute value.", absolute);
  registry.function("is_finite(x)", "Whether a number, or a whole tensor, has no NaN or infinity.",
                    is_finite);
  registry.function("assume_finite(v)",
                    "True, unless the value is a constant with a NaN or an infinity. It states "
                    "that the rule is right only where the value has neither.",
                    assume_finite);
  registry.function("sqrt(x)", "The square root.", real(std::sqrt));
  registry.function("exp(x)", "The exponential.", real(std::exp));
  registry.function("log(x)", "The natural logarithm.", real(std::log));
  registry.function("floor(x)", "Rounds down.", rounding(std::floor));
  registry.function("ceil(x)", "Rounds up.", rounding(std::ceil));
  registry.function("round(x)", "Rounds to the nearest, ties to even.", rounding(std::nearbyint));
}

}  // namespace regraft::builtin
