#include "builtin/cleanup/cleanup.h"

namespace regraft::builtin {

void register_cleanup(Registry& registry) {
  registry.pass("dce()", "Removes the nodes that no output or side effect needs.",
                eliminate_dead_code);
  registry.pass("cse()", "Merges nodes that compute the same thing, and equal constants.",
                eliminate_common_subexpressions);
}

}  // namespace regraft::builtin
