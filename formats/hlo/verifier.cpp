#include "formats/hlo/verifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "engine/dialect.h"
#include "engine/graph_internals.h"
#include "formats/hlo/annotations.h"
#include "formats/hlo/attribute_check.h"
#include "formats/hlo/inference/inference.h"
#include "formats/hlo/inference/site.h"
#include "formats/hlo/opcodes.h"
#include "formats/hlo/shapes.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

/// Sizes that a rule computes from bounded ones are unknown, and would be written as `?`.
void check_bounds(const Site& site) {
  if (!is_unbounded(site.stated()) || !site.origin()) return;
  const Graph& graph = site.graph();
  site.require(is_unbounded(graph.type(graph.output(site.origin()))) ||
                   std::ranges::any_of(site.types(), is_unbounded),
               "would have the unbounded shape {}", site.stated());
}

void check_shapes(const Graph& graph, NodeId node, const Attributes& attributes) {
  const Type stated = graph.type(graph.output(node));
  const Type inferred = infer_type(graph, node, attributes, stated);
  if (!is_complete(stated)) return;
  const Site site(graph, node, attributes, stated);
  site.require(inferred.is_unknown() || inferred == stated || are_compatible(inferred, stated),
               "gives {}, not {}", inferred, stated);
  check_bounds(site);
  check_annotations(site);
}

/// Whether the file's own instruction has this fault too. A backend's late stages allow more than
/// we do, and a rule that only annotates an instruction is not to blame.
bool was_there_before(const Graph& graph, NodeId node, std::string_view fault) {
  const GraphInternals internals(graph);
  if (internals.is_new(node)) return false;
  try {
    check_shapes(graph, node, internals.dialect().decode_attributes(graph, node));
  } catch (const std::runtime_error& earlier) {
    return earlier.what() == fault;
  }
  return false;
}

/// A start needs a user that carries the operation on.
void check_pairing(const Graph& graph, NodeId node) {
  const Half own = split_asynchronous(graph.op(node)).half;
  if ((own != Half::Start && own != Half::Update) || !has_shape_rule(graph.op(node))) return;
  const std::vector<UseId> uses = graph.uses(graph.output(node)).to_vector();
  const auto carries_on = [&](UseId use) {
    const Half half = split_asynchronous(graph.op(graph.user(use))).half;
    return half == Half::Done || half == Half::Update;
  };
  if (std::ranges::none_of(uses, carries_on)) {
    throw Skip(fmt::format("{} would never be done", graph.op(node).str()));
  }
}

}  // namespace

void verify_instruction(const Graph& graph, NodeId node) {
  for (const UseId use : graph.operands(node)) {
    if (!graph.value(use)) throw Error("HLO cannot omit an operand");
  }
  check_attributes(graph, node);
  try {
    check_shapes(graph, node, graph.attributes(node));
  } catch (const std::runtime_error& fault) {
    if (!was_there_before(graph, node, fault.what())) throw;
  }
  if (GraphInternals(graph).is_new(node)) check_pairing(graph, node);
}

}  // namespace regraft::hlo
