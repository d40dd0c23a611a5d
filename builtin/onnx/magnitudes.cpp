#include "builtin/onnx/magnitudes.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <vector>

#include "builtin/onnx/ports.h"

namespace regraft::builtin::onnx {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// Of the elements that are finite and not zero, without their signs.
struct Extremes {
  double least = kUnbounded;
  double most = 0;

  void add(double element) {
    if (!std::isfinite(element) || element == 0) return;
    least = std::min(least, std::abs(element));
    most = std::max(most, std::abs(element));
  }
};

Extremes extremes_of(const Tensor& tensor) {
  Extremes extremes;
  if (tensor.dtype() != DType::F32) {
    for (const double element : tensor.doubles()) extremes.add(element);
    return extremes;
  }
  // Weights are read where they lie.
  const std::string_view bytes = tensor.bytes();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    float element = 0;
    std::memcpy(&element, bytes.data() + at, sizeof element);
    extremes.add(element);
  }
  return extremes;
}

std::optional<double> stated_magnitude(const Graph& graph, NodeId node) {
  static const Symbol magnitude("magnitude");
  const Datum stated = graph.fact(node, magnitude);
  if (stated.is(Datum::Kind::Int)) return static_cast<double>(stated.as_int());
  return stated.is(Datum::Kind::Float) ? std::optional(stated.as_float()) : std::nullopt;
}

/// The operands whose elements reach the result, as indices, conditions and bounds do not.
std::vector<ValueId> data_operands(const Graph& graph, NodeId node) {
  static const Symbol bounds("bound_operands");
  const OpInfo* const op = graph.op_info(graph.op(node));
  const Port* const result = op != nullptr ? port_at(op->outputs, 0) : nullptr;
  std::vector<ValueId> values;
  if (result == nullptr || result->type_variable.empty()) return values;
  for (const UseId use : graph.operands(node)) {
    const Port* const port = port_at(op->operands, graph.position(use));
    if (graph.value(use) && port != nullptr && port->type_variable == result->type_variable &&
        !is_listed(graph, use, bounds)) {
      values.push_back(graph.value(use));
    }
  }
  return values;
}

}  // namespace

double magnitude_of(const Tensor& tensor) { return extremes_of(tensor).most; }

double result_magnitude(const Graph& graph, NodeId node, Role role, std::span<const double> known) {
  const std::optional<double> stated = stated_magnitude(graph, node);
  const auto operand = [&](std::size_t i) {
    return i < graph.operands(node).size() ? graph.operand(node, i) : ValueId();
  };
  const auto of = [&](ValueId value) { return value ? known[value.index()] : 1; };
  const auto constant = [&](ValueId value) { return value ? graph.constant(value) : std::nullopt; };
  const double first = of(operand(0));
  const double second = of(operand(1));
  switch (role) {
    case Role::Indifferent: return stated.value_or(first);
    case Role::Multiplies: return first * second;
    case Role::Divides: {
      const auto divisor = constant(operand(1));
      return divisor ? first / extremes_of(*divisor).least : first;
    }
    case Role::Contracts: {
      const bool has_weight = constant(operand(0)) || constant(operand(1));
      return stated.value_or(1) * (has_weight ? first * second : std::max(first, second));
    }
    case Role::Bounds: return constant(operand(1)) ? std::max(second, 1.0) : 1;
    case Role::Inverts: return 1;
    case Role::Widens:
    case Role::Exponentiates: return kUnbounded;
    default: break;
  }
  const std::vector<ValueId> values = data_operands(graph, node);
  double largest = stated.value_or(values.empty() ? 1 : 0);
  for (const ValueId value : values) largest = std::max(largest, of(value));
  return largest;
}

}  // namespace regraft::builtin::onnx
