#include "builtin/builtins.h"

namespace regraft::builtin {

void register_all([[maybe_unused]] Registry& registry) {}

}  // namespace regraft::builtin
