#include "builtin/builtins.h"

#include "builtin/buffers/buffer_symbols.h"
#include "builtin/cleanup/cleanup.h"
#include "builtin/core/core.h"
#include "builtin/onnx/conversions.h"
#include "builtin/onnx/onnx.h"
#include "builtin/structure/structure.h"
#include "builtin/tf/tf.h"

namespace regraft::builtin {

void register_all(Registry& registry) {
  register_lists(registry);
  register_reductions(registry);
  register_numbers(registry);
  register_strings(registry);
  register_formatting(registry);
  register_types(registry);
  register_tensors(registry);
  register_nodes(registry);
  register_context(registry);
  register_graphs(registry);
  register_structure(registry);
  register_cleanup(registry);
  register_buffer_symbols(registry);
  register_collective_order(registry);
  register_partition(registry);
  register_onnx(registry);
  onnx::register_conversions(registry);
}

}  // namespace regraft::builtin
