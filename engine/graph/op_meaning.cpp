#include "engine/graph/op_meaning.h"

#include <fmt/core.h>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/op_table.h"

namespace regraft {

bool is_meaning_in_doubt(const Graph& graph, Symbol op) {
  if (graph.op_info(op) != nullptr) return false;
  const GraphInternals internals(graph);
  return internals.dialect().is_beyond_table(op) && !internals.ops().is_declared(op);
}

std::string describe_doubt(const Graph& graph, Symbol op) {
  return fmt::format(
      "operator set {1} is newer than the op table; if {0} means there what the rule assumes, "
      "declare 'op {0}'",
      op.str(), GraphInternals(graph).dialect().version(op));
}

}  // namespace regraft
