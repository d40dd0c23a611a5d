// Work on large tensors: a block of elements at a time, on several cores, and within limits.
#pragma once

#include <cstddef>
#include <functional>

#include "regraft/tensor.h"

namespace regraft {

/// A run of a tensor's elements, in row-major order.
struct Block {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// Only a tensor's last block is shorter.
inline constexpr std::size_t kBlockSize = std::size_t{1} << 16U;

/// A tensor whose elements `write` stores. It is given the zeroed bytes of one block at a time.
/// The first block is written alone, so it may fill caches; the others by several threads at once.
Tensor fill_in_blocks(DType dtype, Tensor::Shape shape,
                      const std::function<void(Block, char*)>& write);

/// A block of `broadcast_to(tensor, shape)` as a vector, without making the rest.
Tensor broadcast_block(const Tensor& tensor, const Tensor::Shape& shape, Block block);

/// Counts the reading of elements against the limits of a rule. Making a tensor counts by itself.
void count_tensor_work(std::size_t elements);
/// All that this thread has counted, in the steps of `limits::kSteps`.
std::size_t tensor_steps();

}  // namespace regraft
