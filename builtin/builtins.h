#pragma once

namespace regraft {
class Registry;
}

namespace regraft::builtin {

/// Registers every shipped builtin.
void register_all(Registry& registry);

}  // namespace regraft::builtin
