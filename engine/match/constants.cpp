#include "engine/match/constants.h"

#include <cmath>

#include "regraft/tensor_math.h"

namespace regraft {
namespace {

bool is_near(double found, const Pattern& pattern) {
  return std::abs(found - pattern.value.as_float()) <= pattern.tolerance;
}

bool matches_scalar(const Tensor& scalar, const Pattern& pattern) {
  if (!scalar.is_numeric()) return false;
  const double found = scalar.double_at(0);
  if (pattern.kind == Pattern::Kind::Near && is_near(found, pattern)) return true;
  const Datum& wanted = pattern.value;
  if (is_float(scalar.dtype())) return found == round_to(scalar.dtype(), wanted.as_float());
  // A double cannot tell large integers apart, and the bits alone confuse a u64 with a negative.
  return found == wanted.as_float() &&
         (wanted.is(Datum::Kind::Float) || scalar.int_at(0) == wanted.as_int());
}

/// Whether `wanted` spells the part of the tensor that is number `index` among those with `axis`
/// leading indices.
bool matches_nested(const Tensor& tensor, const Datum& wanted, std::size_t axis,
                    std::size_t index) {
  if (axis == tensor.shape().size()) {
    if (is_float(tensor.dtype()) && wanted.is_number()) {
      return tensor.double_at(index) == round_to(tensor.dtype(), wanted.as_float());
    }
    return equal(nullptr, element_at(tensor, index), wanted) == Truth::True;
  }
  if (!wanted.is(Datum::Kind::List) || std::ssize(wanted.as_list()) != tensor.shape()[axis])
    return false;
  const List& rows = wanted.as_list();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!matches_nested(tensor, rows[i], axis + 1, index * rows.size() + i)) return false;
  }
  return true;
}

}  // namespace

std::optional<Tensor> tensor_of(const Graph& graph, const Datum& subject) {
  if (subject.is(Datum::Kind::Value)) return graph.constant(subject.as_value());
  if (subject.is(Datum::Kind::Tensor)) return subject.as_tensor();
  if (subject.is(Datum::Kind::Node) && graph.output(subject.as_node())) {
    return graph.constant(graph.output(subject.as_node()));
  }
  return std::nullopt;
}

bool matches_literal(const Graph& graph, const Pattern& pattern, const Datum& subject) {
  if (subject.is(Datum::Kind::Value) || subject.is(Datum::Kind::Node) ||
      subject.is(Datum::Kind::Tensor)) {
    const std::optional<Tensor> tensor = tensor_of(graph, subject);
    if (!tensor) return false;
    if (pattern.value.is_number())
      return tensor->shape().empty() && matches_scalar(*tensor, pattern);
    if (pattern.value.is(Datum::Kind::String)) return unwrap_scalar(*tensor) == pattern.value;
    return pattern.value.is(Datum::Kind::List) && matches_nested(*tensor, pattern.value, 0, 0);
  }
  if (pattern.kind == Pattern::Kind::Near) {
    return subject.is_number() && is_near(subject.as_float(), pattern);
  }
  return equal(&graph, subject, pattern.value) == Truth::True;
}

Tensor element_tensor(const Tensor& tensor, std::size_t index) {
  constexpr int kByte = 8;
  const int bits = bit_width(tensor.dtype());
  if (bits == 0 || bits % kByte != 0) return make_tensor(element_at(tensor, index), tensor.dtype());
  const std::size_t width = bits / kByte;
  return Tensor::from_bytes(tensor.dtype(), {},
                            std::string(tensor.bytes().substr(index * width, width)));
}

}  // namespace regraft
