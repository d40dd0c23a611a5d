#include "regraft/operators.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/data/arithmetic.h"
#include "regraft/error.h"
#include "regraft/graph.h"
#include "regraft/limits.h"
#include "regraft/tensor_math.h"

namespace regraft {
namespace {

using Kind = Datum::Kind;

bool is_whole(const Datum& datum) { return datum.is(Kind::Int) || datum.is(Kind::Bool); }
bool is_sequence(const Datum& datum) { return datum.is(Kind::List) || datum.is(Kind::String); }
bool is_endpoint(const Datum& datum) { return datum.is(Kind::Value) || datum.is(Kind::Node); }

Datum number_arithmetic(Operator op, const Datum& a, const Datum& b) {
  const bool stays_whole = is_whole(a) && is_whole(b) && op != Operator::Divide &&
                           (op != Operator::Power || b.as_int() >= 0);
  if (stays_whole) return int_arithmetic(op, a.as_int(), b.as_int());
  const double x = a.as_float();
  const double y = b.as_float();
  const bool divides =
      op == Operator::Divide || op == Operator::FloorDivide || op == Operator::Modulo;
  if ((divides && y == 0) || (op == Operator::Power && x == 0 && y < 0)) {
    throw Error("division by zero");
  }
  return float_arithmetic(op, x, y);
}

template <class Sequence>
Datum concatenate(const Sequence& a, const Sequence& b) {
  check_list_size(a.size() + b.size());
  Sequence result;
  result.reserve(a.size() + b.size());
  result.insert(result.end(), a.begin(), a.end());
  result.insert(result.end(), b.begin(), b.end());
  return result;
}

template <class Sequence>
Datum repeat(const Sequence& part, std::int64_t times) {
  const std::size_t size =
      int_arithmetic(Operator::Multiply, std::ssize(part), std::max<std::int64_t>(times, 0));
  check_list_size(size);
  Sequence result;
  result.reserve(size);
  while (result.size() < size) result.insert(result.end(), part.begin(), part.end());
  return result;
}

Datum repeat(const Datum& sequence, const Datum& times) {
  return sequence.is(Kind::List) ? repeat(sequence.as_list(), times.as_int())
                                 : repeat(sequence.as_string(), times.as_int());
}

/// At least one operand is a tensor.
Datum tensor_operation(Operator op, const Datum& a, const Datum& b) {
  if (!is_known(a) || !is_known(b)) return Datum::unknown();
  const Tensor tensor = (a.is(Kind::Tensor) ? a : b).as_tensor();
  const Tensor result = elementwise(op, make_operand(a, tensor), make_operand(b, tensor));
  return is_arithmetic(op) ? Datum(result) : unwrap_scalar(result);
}

/// In arithmetic and in orderings, a constant of the graph stands for its tensor.
Datum constant_operand(const Graph& graph, Operator op, const Datum& datum) {
  if (!is_endpoint(datum)) return datum;
  const ValueId value = datum.is(Kind::Node) ? graph.output(datum.as_node()) : datum.as_value();
  if (auto tensor = value ? graph.constant(value) : std::nullopt) return *std::move(tensor);
  throw Error(fmt::format("'{}' needs constants, and {} is not one; an op call builds a node",
                          spelling(op), repr(&graph, datum)));
}

Datum arithmetic(const Graph* graph, Operator op, const Datum& a, const Datum& b) {
  if (a.is_number() && b.is_number()) return number_arithmetic(op, a, b);
  if (is_indefinite(a) || is_indefinite(b)) return Datum::unknown();
  if (op == Operator::Add && a.kind() == b.kind()) {
    if (a.is(Kind::List)) return concatenate(a.as_list(), b.as_list());
    if (a.is(Kind::String)) return concatenate(a.as_string(), b.as_string());
  }
  if (op == Operator::Multiply) {
    if (is_sequence(a) && is_whole(b)) return repeat(a, b);
    if (is_whole(a) && is_sequence(b)) return repeat(b, a);
  }
  if (is_endpoint(a) || is_endpoint(b)) {
    return arithmetic(graph, op, constant_operand(*graph, op, a), constant_operand(*graph, op, b));
  }
  if (a.is(Kind::Tensor) || b.is(Kind::Tensor)) return tensor_operation(op, a, b);
  throw Error(fmt::format("cannot apply '{}' to {} and {}", spelling(op), describe(a.kind()),
                          describe(b.kind())));
}

/// A tensor beside a number is compared element by element; beside a list or a tensor, as a whole.
bool is_elementwise_equality(const Datum& a, const Datum& b) {
  return a.is(Kind::Tensor) && b.is_number() && a.as_tensor().is_numeric() &&
         !a.as_tensor().shape().empty();
}

Datum equality(const Graph* graph, Operator op, const Datum& a, const Datum& b) {
  if (is_elementwise_equality(a, b) || is_elementwise_equality(b, a)) {
    return tensor_operation(op, a, b);
  }
  const Truth same = equal(graph, a, b);
  return to_datum(op == Operator::Equal ? same : opposite(same));
}

Datum ordering(const Graph* graph, Operator op, const Datum& a, const Datum& b) {
  if (is_endpoint(a) || is_endpoint(b)) {
    return ordering(graph, op, constant_operand(*graph, op, a), constant_operand(*graph, op, b));
  }
  if (a.is(Kind::Tensor) || b.is(Kind::Tensor)) return tensor_operation(op, a, b);
  const auto order = compare(graph, a, b);
  return order ? Datum(satisfies(op, *order)) : Datum::unknown();
}

Truth identical(const Graph* graph, const Datum& a, const Datum& b) {
  if (a.is_unknown() || b.is_unknown()) return Truth::Unknown;
  if (a.kind() != b.kind() && !(is_endpoint(a) && is_endpoint(b))) return Truth::False;
  return equal(graph, a, b);
}

}  // namespace

Datum apply(const Graph* graph, Operator op, const Datum& a, const Datum& b) {
  if (is_arithmetic(op)) return arithmetic(graph, op, a, b);
  if (op <= Operator::GreaterEqual && a.is(Kind::Int) && b.is(Kind::Int)) {
    return satisfies(op, a.as_int() <=> b.as_int());
  }
  switch (op) {
    case Operator::Equal:
    case Operator::NotEqual: return equality(graph, op, a, b);
    case Operator::In: return to_datum(contains(graph, b, a));
    case Operator::NotIn: return to_datum(opposite(contains(graph, b, a)));
    case Operator::Is: return to_datum(identical(graph, a, b));
    case Operator::IsNot: return to_datum(opposite(identical(graph, a, b)));
    default: return ordering(graph, op, a, b);
  }
}

Datum negate(const Datum& datum) {
  if (is_whole(datum)) return int_arithmetic(Operator::Subtract, 0, datum.as_int());
  if (datum.is_single()) return Datum::single(-static_cast<float>(datum.as_float()));
  if (datum.is(Kind::Float)) return -datum.as_float();
  if (is_indefinite(datum)) return Datum::unknown();
  if (datum.is(Kind::Tensor)) return tensor_operation(Operator::Multiply, datum, -1);
  throw Error(fmt::format("cannot negate {}", describe(datum.kind())));
}

}  // namespace regraft
