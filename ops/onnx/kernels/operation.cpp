#include "ops/onnx/kernels/operation.h"

#include <algorithm>
#include <cmath>

#include "regraft/limits.h"

namespace regraft::onnx::kernels {
namespace {

/// Indexed by the op's symbol.
std::vector<const Kernel*> index_kernels() {
  std::vector<const Kernel*> index;
  for (const auto kernels :
       {elementwise_kernels(), layout_kernels(), indexing_kernels(), reduction_kernels()}) {
    for (const Kernel& kernel : kernels) {
      const std::size_t id = Symbol(kernel.op).id();
      index.resize(std::max(index.size(), id + 1));
      index[id] = &kernel;
    }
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

const Kernel* find_kernel(Symbol op) {
  static const std::vector<const Kernel*> index = index_kernels();
  return op.id() < index.size() ? index[op.id()] : nullptr;
}

}  // namespace regraft::onnx::kernels
