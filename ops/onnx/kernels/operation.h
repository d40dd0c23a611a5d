// What the kernels of constant folding are written against. A kernel throws `Error` to decline:
// when the node is malformed, when ONNX leaves its result undefined, or when runtimes disagree.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ops/onnx/node_view.h"
#include "regraft/tensor_blocks.h"

namespace regraft::onnx::kernels {

using Reals = std::vector<double>;

Tensor::Shape static_shape(Type type);
bool is_negative_zero(double number);
/// Declines if a sum or product on the way to a result overflows at the precision of runtimes.
double partial_result(double number, DType dtype);

/// The computation of one output of a node, from the values of its operands.
class Operation : public NodeView {
 public:
  Operation(const Graph& graph, ValueId output, std::span<const std::optional<Tensor>> operands)
      : NodeView(graph, graph.producer(output)), output_(output), operands_(operands) {}

  /// The computation of only these elements of the output, as a vector.
  Operation only(Block block) const {
    Operation part = *this;
    part.block_ = block;
    return part;
  }

  Tensor operand(std::size_t position) const;
  /// The operand's elements that go with those to be computed.
  Tensor broadcast_operand(std::size_t position) const;
  /// The `axis` attribute, as a position among the axes of the first operand.
  std::size_t axis() const;
  /// A list that is an attribute in old opsets and an operand in new ones. Empty if it is neither.
  Ints list(std::string_view name, std::size_t operand) const;

  // The output's type comes from inference, so no kernel works it out again.
  DType dtype() const { return graph().type(output_).dtype(); }
  Tensor::Shape shape() const;
  /// Whether the output is of several blocks.
  bool is_large() const;
  /// The shapes of the outputs before this one.
  std::vector<Tensor::Shape> earlier_shapes() const;
  Tensor result(const Ints& elements) const {
    return Tensor::from_ints(dtype(), shape(), elements);
  }
  Tensor result(const Reals& elements) const;

 private:
  ValueId output_;
  std::span<const std::optional<Tensor>> operands_;
  std::optional<Block> block_;
};

struct Kernel {
  std::string_view op;
  /// Null for an op whose result comes from its operand's shape alone.
  Tensor (*compute)(const Operation&) = nullptr;
  /// Whether a result of the first operand's type is that operand.
  bool keeps_elements = false;
  /// Operands after these give only a type, so they need not be constants.
  std::size_t operands_read = SIZE_MAX;
  /// Whether it reads elements only through `broadcast_operand`, and so can work on a block.
  bool is_elementwise = false;

  Tensor run(const Operation& whole) const;
};

/// Null for an op that is not folded. Every op that is folded is pure.
const Kernel* find_kernel(Symbol op);

// One table for each file of kernels.
std::span<const Kernel> elementwise_kernels();
std::span<const Kernel> layout_kernels();
std::span<const Kernel> indexing_kernels();
std::span<const Kernel> reduction_kernels();

}  // namespace regraft::onnx::kernels
