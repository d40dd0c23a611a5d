// Functions that read, compute and build constants.
#include <fmt/format.h>

#include <algorithm>

#include "builtin/core/arguments.h"
#include "builtin/core/core.h"
#include "regraft/tensor_math.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;

/// Empty if the operand holds an unknown.
std::optional<Tensor> to_tensor(const Operand& operand, DType dtype = DType::Unknown) {
  const Datum data = operand.data();
  if (data.is(Kind::Value) || data.is(Kind::Node)) {
    throw Error(fmt::format("{} is not a constant", repr(operand.graph, data)));
  }
  if (!is_known(data)) return std::nullopt;
  return make_tensor(data, dtype);
}

Datum constant(Context& context, const Operand& data, std::optional<DType> dtype) {
  const std::optional<Tensor> tensor = to_tensor(data, dtype.value_or(DType::Unknown));
  return tensor ? Datum(context.constant(*tensor)) : Datum::unknown();
}

Datum tensor_of(const Operand& operand) {
  const Datum data = operand.data();
  if (data.is(Kind::Value) || data.is(Kind::Node) || data.is_none()) return {};
  return data.is_unknown() ? data : data.as_tensor();
}

Datum cast_to(const Operand& data, DType dtype) {
  const std::optional<Tensor> tensor = to_tensor(data, dtype);
  return tensor ? Datum(*tensor) : Datum::unknown();
}

Datum reshape(const Operand& data, const Sequence& dims) {
  const std::optional<Tensor> tensor = to_tensor(data);
  if (!tensor || !is_known(dims.datum())) return Datum::unknown();
  Tensor::Shape shape = dims.datum().as_ints();
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    const std::size_t others = element_count(shape);
    if (others == 0 || tensor->size() % others != 0) {
      throw Error(fmt::format("cannot reshape {} to {}", to_string(tensor->type()),
                              repr(nullptr, dims.datum())));
    }
    *free = static_cast<std::int64_t>(tensor->size() / others);
  }
  return tensor->reshaped(std::move(shape));
}

Datum permute(const Operand& data, const std::optional<Sequence>& permutation) {
  const std::optional<Tensor> tensor = to_tensor(data);
  if (!tensor || (permutation && !is_known(permutation->datum()))) return Datum::unknown();
  if (permutation) return transpose(*tensor, permutation->datum().as_ints());
  Tensor::Shape backwards(tensor->shape().size());
  for (std::size_t i = 0; i < backwards.size(); ++i) backwards[i] = backwards.size() - 1 - i;
  return transpose(*tensor, backwards);
}

Datum full(const Sequence& dims, const Operand& data, std::optional<DType> dtype) {
  const std::optional<Tensor> tensor = to_tensor(data, dtype.value_or(DType::Unknown));
  if (!tensor || !is_known(dims.datum())) return Datum::unknown();
  return broadcast_to(*tensor, dims.datum().as_ints());
}

}  // namespace

void register_tensors(Registry& registry) {
  registry.function("constant(data, dtype)",
                    "Builds a constant; by default ints are i64 and floats are f32.", constant);
  registry.function("tensor_of(value)", "A constant's tensor; None for any other value.",
                    tensor_of);
  registry.function("cast(data, dtype)", "A tensor, a number or lists as a tensor of that type.",
                    cast_to);
  registry.function("reshape(data, dims)", "A tensor in another shape; one dim may be -1.",
                    reshape);
  registry.function("transpose(data, perm)", "A tensor with its axes permuted, or reversed.",
                    permute);
  registry.function("full(dims, data, dtype)", "A number or a tensor broadcast to a shape.", full);
}

}  // namespace regraft::builtin
