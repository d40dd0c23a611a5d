// Kernels that make, reshape, cut, repeat and join tensors.
#include <algorithm>

#include "ops/onnx/kernels/select.h"
#include "regraft/tensor_math.h"

namespace regraft::onnx::kernels {
namespace {

Tensor reshape(const Operation& op) { return op.operand(0).reshaped(op.shape()); }

Tensor expand(const Operation& op) { return broadcast_to(op.operand(0), op.shape()); }

Tensor constant_of_shape(const Operation& op) {
  const Datum value = op.setting("value");
  const Tensor element =
      value.is_none() ? Tensor::from_ints(DType::F32, {}, Ints{0}) : value.as_tensor().reshaped({});
  return broadcast_to(element, op.shape());
}

Tensor range(const Operation& op) {
  const Ints steps = progression(static_cast<std::int64_t>(element_count(op.shape())), 1);
  if (is_integer(op.dtype())) {
    return op.result(
        progression(std::ssize(steps), op.operand(2).int_at(0), op.operand(0).int_at(0)));
  }
  const double start = op.operand(0).double_at(0);
  const double delta = op.operand(2).double_at(0);
  Reals elements(steps.size());
  std::ranges::transform(steps, elements.begin(), [&](std::int64_t i) {
    return i == 0 ? start : start + static_cast<double>(i) * delta;
  });
  return op.result(elements);
}

Tensor permute(const Operation& op) {
  const Tensor data = op.operand(0);
  const std::int64_t rank = std::ssize(data.shape());
  require_whole_bytes(data.dtype());
  return transpose(data, op.integers("perm", progression(rank, -1, rank - 1)));
}

Tensor tile(const Operation& op) {
  const Tensor data = op.operand(0);
  const Tensor::Shape shape = op.shape();
  AxisOffsets axes = identity_offsets(data.shape());
  require(axes.size() == shape.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].empty()) continue;
    axes[i] = flatten({progression(shape[i] / std::ssize(axes[i]), 0), axes[i]});
  }
  return select(data, axes, shape);
}

Tensor concat(const Operation& op) {
  std::vector<Tensor> parts;
  parts.reserve(op.operand_count());
  for (std::size_t i = 0; i < op.operand_count(); ++i) parts.push_back(op.operand(i));
  return concatenate(parts, op.axis(), op.shape());
}

Tensor split(const Operation& op) {
  const Tensor data = op.operand(0);
  const std::size_t axis = op.axis();
  const Tensor::Shape shape = op.shape();
  require(shape.size() == data.shape().size());
  std::int64_t first = 0;
  for (const Tensor::Shape& earlier : op.earlier_shapes()) {
    require(earlier.size() == shape.size() && earlier[axis] <= data.shape()[axis] - first);
    first += earlier[axis];
  }
  require(shape[axis] <= data.shape()[axis] - first);
  AxisOffsets axes = identity_offsets(data.shape());
  axes[axis] = Ints(axes[axis].begin() + first, axes[axis].begin() + first + shape[axis]);
  return select(data, axes, shape);
}

Tensor slice(const Operation& op) {
  const Tensor data = op.operand(0);
  const Tensor::Shape shape = op.shape();
  const Ints starts = op.list("starts", 1);
  const auto sliced = to_positions(op.list("axes", 3), shape.size(), starts.size());
  const Ints steps = op.has(4) ? op.operand(4).ints() : Ints(starts.size(), 1);
  require(steps.size() == starts.size() && shape.size() == data.shape().size());
  const Ints ends = op.list("ends", 2);
  require(ends.size() == starts.size() && sliced.size() == starts.size());
  AxisOffsets axes = identity_offsets(data.shape());
  for (std::size_t i = 0; i < sliced.size(); ++i) {
    // To onnxruntime these mean "to the end" also when stepping back.
    require(steps[i] > 0 || (ends[i] != INT32_MAX && ends[i] != INT64_MAX));
    const Ints whole = std::move(axes[sliced[i]]);
    const std::int64_t size = std::ssize(whole);
    const std::int64_t start =
        starts[i] < 0 ? std::max<std::int64_t>(starts[i] + size, 0) : starts[i];
    // A step that is longer than the axis takes one element, whatever its size.
    const std::int64_t step = std::clamp(steps[i], -size, size);
    Ints offsets = progression(shape[sliced[i]], step, std::min(start, size - 1));
    for (std::int64_t& offset : offsets) offset = whole[to_position(offset, size)];
    axes[sliced[i]] = std::move(offsets);
  }
  return select(data, axes, shape);
}

/// The position that padding takes its element from, for an index outside the axis.
std::int64_t padding_source(std::string_view mode, std::int64_t index, std::int64_t size) {
  require(size > 0);
  if (mode == "edge") return index < 0 ? 0 : size - 1;
  // Runtimes disagree on pads that wrap around more than once.
  if (mode == "wrap" && -size <= index && index < 2 * size) return (index + size) % size;
  require(mode == "reflect" && -size < index && index < 2 * size - 1);
  return index < 0 ? -index : 2 * (size - 1) - index;
}

Tensor pad(const Operation& op) {
  const Tensor data = op.operand(0);
  const Tensor::Shape shape = op.shape();
  const Ints pads = op.list("pads", 1);
  const auto padded = to_positions(op.list("axes", 3), shape.size(), pads.size() / 2);
  const std::string mode = op.setting("mode").as_string();
  const bool is_constant = mode == "constant";
  require(!pads.empty() && padded.size() == pads.size() / 2 && shape.size() == data.shape().size());
  require(std::ranges::all_of(pads, [&](std::int64_t count) {
    return count <= INT32_MAX && count >= (is_constant ? INT32_MIN : 0);
  }));
  AxisOffsets axes = identity_offsets(data.shape());
  for (std::size_t i = 0; i < padded.size(); ++i) {
    const Ints whole = std::move(axes[padded[i]]);
    Ints offsets = progression(shape[padded[i]], 1, -pads[i]);
    for (std::int64_t& index : offsets) {
      if (index >= 0 && index < std::ssize(whole)) {
        index = whole[index];
      } else {
        index = is_constant ? kFill : whole[padding_source(mode, index, std::ssize(whole))];
      }
    }
    axes[padded[i]] = std::move(offsets);
  }
  if (op.has(2)) return select(data, axes, shape, op.operand(2));
  const Datum value = op.setting("value");
  if (value.is_none()) return select(data, axes, shape);
  return select(data, axes, shape, Tensor::from_doubles(op.dtype(), {}, Reals{value.as_float()}));
}

constexpr Kernel kLayoutKernels[] = {
    {"Shape", nullptr},
    {"Size", nullptr},
    {"Identity", reshape, true},
    {"Reshape", reshape, true},
    {"Flatten", reshape, true},
    {"Squeeze", reshape, true},
    {"Unsqueeze", reshape, true},
    {"Expand", expand, true},
    {"Tile", tile, true},
    {"Concat", concat, true},
    {"ConstantOfShape", constant_of_shape},
    {"Range", range},
    {"Transpose", permute},
    {"Split", split},
    {"Slice", slice},
    {"Pad", pad},
};

}  // namespace

std::span<const Kernel> layout_kernels() { return kLayoutKernels; }

}  // namespace regraft::onnx::kernels
