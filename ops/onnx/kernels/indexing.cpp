// Kernels that choose elements by indices or by conditions.
#include <algorithm>

#include "ops/onnx/kernels/select.h"
#include "regraft/tensor_math.h"

namespace regraft::onnx::kernels {
namespace {

std::int64_t count_of(const Tensor& tensor) { return static_cast<std::int64_t>(tensor.size()); }

Tensor gather(const Operation& op) {
  const Tensor data = op.operand(0);
  const std::size_t axis = op.axis();
  AxisOffsets axes = identity_offsets(data.shape());
  Ints chosen = op.operand(1).ints();
  for (std::int64_t& index : chosen) index = axes[axis][to_position(index, data.shape()[axis])];
  axes[axis] = std::move(chosen);
  return select(data, axes, op.shape());
}

/// Where each index of GatherElements or ScatterElements points.
Ints element_offsets(const Operation& op) {
  const Tensor data = op.operand(0);
  const Tensor indices = op.operand(1);
  const std::size_t axis = op.axis();
  const Ints strides = strides_of(data.shape());
  require(indices.shape().size() == strides.size());
  AxisOffsets axes(strides.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(i == axis || indices.shape()[i] <= data.shape()[i]);
    axes[i] = progression(indices.shape()[i], i == axis ? 0 : strides[i]);
  }
  Ints offsets = flatten(axes);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    offsets[i] += to_position(indices.int_at(i), data.shape()[axis]) * strides[axis];
  }
  return offsets;
}

/// Where each index tuple of GatherND or ScatterND points, and the offsets within such a slice.
AxisOffsets slice_offsets(const Operation& op, std::int64_t batch_rank) {
  const Tensor data = op.operand(0);
  const Tensor indices = op.operand(1);
  const Tensor::Shape& shape = data.shape();
  require(batch_rank >= 0 && batch_rank < std::ssize(indices.shape()) && indices.size() > 0);
  const std::int64_t depth = indices.shape().back();
  require(batch_rank + depth <= std::ssize(shape) &&
          std::equal(shape.begin(), shape.begin() + batch_rank, indices.shape().begin()));
  const Ints strides = strides_of(shape);
  const auto batches = static_cast<std::int64_t>(element_count(std::span(shape).first(batch_rank)));
  Ints starts = flatten({progression(batches, count_of(data) / batches),
                         progression(count_of(indices) / depth / batches, 0)});
  for (std::int64_t i = 0; i < count_of(indices); ++i) {
    const std::int64_t axis = batch_rank + i % depth;
    starts[i / depth] += to_position(indices.int_at(i), shape[axis]) * strides[axis];
  }
  return {starts, progression(strides[batch_rank + depth - 1], 1)};
}

Tensor gather_elements(const Operation& op) {
  return select(op.operand(0), {element_offsets(op)}, op.shape());
}

Tensor gather_nd(const Operation& op) {
  const std::int64_t batch_rank = op.flag("batch_dims") ? op.setting("batch_dims").as_int() : 0;
  return select(op.operand(0), slice_offsets(op, batch_rank), op.shape());
}

Tensor scatter(const Operation& op, const Ints& targets) {
  const Tensor data = op.operand(0);
  const Tensor updates = op.operand(2);
  const Datum reduction = op.setting("reduction");
  require((reduction.is_none() || reduction.as_string() == "none") &&
          targets.size() == updates.size());
  Ints offsets = progression(count_of(data), 1);
  for (std::int64_t i = 0; i < std::ssize(targets); ++i) {
    // Two updates of one element have no defined order.
    require(offsets[targets[i]] == targets[i]);
    offsets[targets[i]] = count_of(data) + i;
  }
  return select(pool(data, updates), {offsets}, op.shape());
}

Tensor scatter_elements(const Operation& op) { return scatter(op, element_offsets(op)); }

Tensor scatter_nd(const Operation& op) { return scatter(op, flatten(slice_offsets(op, 0))); }

Tensor where(const Operation& op) {
  const Tensor::Shape shape = op.shape();
  Ints offsets = op.broadcast_operand(0).ints();
  const std::int64_t count = std::ssize(offsets);
  for (std::int64_t i = 0; i < count; ++i) offsets[i] = offsets[i] != 0 ? i : count + i;
  // onnxruntime turns a -0.0 from this side into 0.0.
  if (is_float(op.dtype())) {
    const Reals firsts = op.broadcast_operand(1).doubles();
    for (const std::int64_t i : offsets) require(i >= count || !is_negative_zero(firsts[i]));
  }
  const Tensor both = pool(op.broadcast_operand(1), op.broadcast_operand(2));
  return select(both, {offsets}, shape);
}

Tensor triangle(const Operation& op) {
  const Tensor data = op.operand(0);
  require(data.shape().size() >= 2);
  const std::int64_t columns = data.shape().back();
  const std::int64_t rows = data.shape()[data.shape().size() - 2];
  const std::int64_t diagonal = op.has(1) ? op.operand(1).int_at(0) : 0;
  const bool is_upper = op.flag("upper");
  Ints offsets = progression(count_of(data), 1);
  for (std::int64_t& offset : offsets) {
    const std::int64_t distance = offset % columns - offset / columns % rows;
    if (is_upper ? distance < diagonal : distance > diagonal) offset = kFill;
  }
  return select(data, {offsets}, op.shape());
}

Tensor eye(const Operation& op) {
  const Tensor::Shape shape = op.shape();
  require(shape.size() == 2);
  const std::int64_t diagonal = op.setting("k").as_int();
  Ints elements = progression(static_cast<std::int64_t>(element_count(shape)), 1);
  for (std::int64_t& i : elements) i = i % shape[1] - i / shape[1] == diagonal ? 1 : 0;
  return op.result(elements);
}

Tensor non_zero(const Operation& op) {
  const Tensor data = op.operand(0);
  require(!data.shape().empty());
  Ints offsets;
  for (std::int64_t i = 0; i < count_of(data); ++i) {
    if (data.double_at(i) != 0) offsets.push_back(i);
  }
  const Ints strides = strides_of(data.shape());
  Ints coordinates = flatten({progression(std::ssize(strides), 0), offsets});
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    const std::size_t axis = i / offsets.size();
    coordinates[i] = coordinates[i] / strides[axis] % data.shape()[axis];
  }
  return Tensor::from_ints(DType::I64, {std::ssize(strides), std::ssize(offsets)}, coordinates);
}

constexpr Kernel kIndexingKernels[] = {
    {"Gather", gather},
    {"GatherElements", gather_elements},
    {"GatherND", gather_nd},
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", scatter_nd},
    {.op = "Where", .compute = where, .is_elementwise = true},
    {"Trilu", triangle},
    {"EyeLike", eye},
    {"NonZero", non_zero},
};

}  // namespace

std::span<const Kernel> indexing_kernels() { return kIndexingKernels; }

}  // namespace regraft::onnx::kernels
