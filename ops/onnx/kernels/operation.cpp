#include "ops/onnx/kernels/operation.h"

#include <algorithm>
#include <cmath>

#include "regraft/limits.h"
#include "regraft/tensor_math.h"

namespace regraft::onnx::kernels {
namespace {

/// Indexed by the op's symbol.
std::vector<Kernel> index_kernels() {
  std::vector<Kernel> index;
  const auto add = [&](std::span<const Kernel> kernels, bool are_elementwise) {
    for (const Kernel& kernel : kernels) {
      const std::size_t id = Symbol(kernel.op).id();
      index.resize(std::max(index.size(), id + 1));
      index[id] = kernel;
      index[id].is_elementwise |= are_elementwise;
    }
  };
  add(elementwise_kernels(), true);
  for (const auto others : {layout_kernels(), indexing_kernels(), reduction_kernels()}) {
    add(others, false);
  }
  return index;
}

}  // namespace

Tensor::Shape static_shape(Type type) {
  require(type.is_static());
  Tensor::Shape shape(type.dims().size());
  std::ranges::transform(type.dims(), shape.begin(), &Dim::size);
  return shape;
}

bool is_negative_zero(double number) { return number == 0 && std::signbit(number); }

double partial_result(double number, DType dtype) {
  require(dtype == DType::F64 || std::isinf(number) || !std::isinf(round_to(DType::F32, number)));
  return number;
}

Tensor Operation::result(const Reals& elements) const {
  // onnxruntime runs a chain of f16 ops in f32, where a later op can bring these back into range.
  require(dtype() != DType::F16 || std::ranges::all_of(elements, [](double exact) {
            const double rounded = round_to(DType::F16, exact);
            return std::isinf(rounded) == std::isinf(exact) && (rounded == 0) == (exact == 0);
          }));
  return Tensor::from_doubles(dtype(), shape(), elements);
}

Tensor Operation::operand(std::size_t position) const {
  require(position < operands_.size());
  const std::optional<Tensor>& tensor = operands_[position];
  require(tensor && tensor->byte_size() <= limits::kTensorBytes);
  return *tensor;
}

Tensor Operation::broadcast_operand(std::size_t position) const {
  // Before opset 7 this attribute aligned the operands in another way.
  require(setting("axis").is_none());
  const Tensor::Shape whole = static_shape(graph().type(output_));
  return block_ ? broadcast_block(operand(position), whole, *block_)
                : broadcast_to(operand(position), whole);
}

bool Operation::is_large() const {
  return graph().type(output_).is_static() && bit_width(dtype()) > 0 &&
         element_count(shape()) > kBlockSize;
}

Tensor::Shape Operation::shape() const {
  if (block_) return {static_cast<std::int64_t>(block_->count)};
  return static_shape(graph().type(output_));
}

std::size_t Operation::axis() const {
  return to_position(setting("axis").as_int(), operand(0).shape().size());
}

Ints Operation::list(std::string_view name, std::size_t position) const {
  return has(position) ? operand(position).ints() : integers(name);
}

std::vector<Tensor::Shape> Operation::earlier_shapes() const {
  std::vector<Tensor::Shape> shapes(graph().position(output_));
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    shapes[i] = static_shape(graph().type(graph().output(node(), i)));
  }
  return shapes;
}

// Kernels compute in 64 bits, which for a whole tensor would take many times its size. What they
// ask of the graph, the first block has asked before any thread starts.
Tensor Kernel::run(const Operation& whole) const {
  if (!is_elementwise || !whole.is_large()) return compute(whole);
  return fill_in_blocks(whole.dtype(), whole.shape(), [&](Block block, char* bytes) {
    const Tensor part = compute(whole.only(block));
    require(part.dtype() == whole.dtype() && part.size() == block.count);
    std::ranges::copy(part.bytes(), bytes);
  });
}

const Kernel* find_kernel(Symbol op) {
  static const std::vector<Kernel> index = index_kernels();
  return op.id() < index.size() && !index[op.id()].op.empty() ? &index[op.id()] : nullptr;
}

}  // namespace regraft::onnx::kernels
