#include "regraft/tensor_blocks.h"

#include <algorithm>
#include <string>
#include <utility>

#include "engine/support/parallel.h"
#include "regraft/tensor_elements.h"

namespace regraft {
namespace {

/// Low enough to end a loop of tensor arithmetic, and high enough for a formula on a large weight.
constexpr std::size_t kElementsPerStep = 64;

thread_local std::size_t elements_worked = 0;

}  // namespace

Tensor fill_in_blocks(DType dtype, Tensor::Shape shape,
                      const std::function<void(Block, char*)>& write) {
  const std::size_t size = element_count(shape);
  std::string bytes = element::allocate(dtype, size);
  const auto write_block = [&](std::size_t index) {
    const std::size_t first = index * kBlockSize;
    write({first, std::min(kBlockSize, size - first)},
          bytes.data() + element::byte_count(dtype, first));
  };
  // What the blocks count would depend on which thread gets them.
  const std::size_t worked = elements_worked;
  if (size > 0) write_block(0);
  if (size > kBlockSize) run_in_parallel(1, (size + kBlockSize - 1) / kBlockSize, write_block);
  elements_worked = worked;
  return Tensor::from_bytes(dtype, std::move(shape), std::move(bytes));
}

void count_tensor_work(std::size_t elements) { elements_worked += elements; }
std::size_t tensor_steps() { return elements_worked / kElementsPerStep; }

}  // namespace regraft
