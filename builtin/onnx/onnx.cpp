#include "builtin/onnx/onnx.h"

#include <fmt/core.h>

#include "builtin/onnx/passes.h"
#include "builtin/onnx/zero_sign.h"
#include "regraft/plugin.h"

namespace regraft::builtin {
namespace {

template <void (*kRun)(Pass&)>
void on_onnx(Pass& pass) {
  if (const std::string_view dialect = pass.graph().dialect_name(); dialect != "onnx") {
    throw Error(fmt::format("this pass is for onnx graphs, and the graph is {}", dialect));
  }
  kRun(pass);
}

}  // namespace

Datum onnx::shape_value(const Graph& graph, ValueId value) { return graph.shape_value(value); }

void register_onnx(Registry& registry) {
  registry.pass("fold_constants()",
                "Replaces ONNX nodes whose results are the same on every run by constants, unless "
                "that would bloat the model.",
                [](Pass& pass) { on_onnx<onnx::fold_constants>(pass); });
  registry.pass("lift_constants()", "Turns ONNX Constant nodes into initializers.",
                [](Pass& pass) { on_onnx<onnx::lift_constants>(pass); });
  registry.pass("share_shape_values()",
                "Computes equal dims of an ONNX graph once, from the first tensor that has them.",
                [](Pass& pass) { on_onnx<onnx::share_shape_values>(pass); });
  registry.function(
      "shows_zero_sign(v)",
      "Whether ONNX ops that follow may tell a -0.0 in the value from a 0.0, as 1 / v does.",
      [](const Graph& graph, ValueId value) { return Datum(onnx::shows_zero_sign(graph, value)); });
  registry.function(
      "shape_value(v)",
      "The elements of an short integer tensor that is computed from shapes, "
      "as a list of ints, named dims and unknowns; None for any other value.",
      [](const Graph& graph, ValueId value) { return onnx::shape_value(graph, value); });
}

}  // namespace regraft::builtin
