#pragma once

namespace regraft {
class Registry;
}

namespace regraft::builtin {

/// Registers constant folding and the passes and functions on symbolic shapes.
void register_onnx(Registry& registry);

}  // namespace regraft::builtin
