#include "formats/hlo/verifier/verifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "formats/hlo/inference/inference.h"
#include "formats/hlo/inference/site.h"
#include "formats/hlo/syntax/opcodes.h"
#include "formats/hlo/syntax/shapes.h"
#include "formats/hlo/verifier/annotations.h"
#include "formats/hlo/verifier/attribute_check.h"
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
  const Type inferred = verified_type(graph, node, attributes, stated);
  if (!is_complete(stated)) return;
  const Site site(graph, node, attributes, stated);
  site.require(inferred.is_unknown() || inferred == stated || are_compatible(inferred, stated),
               "gives {}, not {}", inferred, stated);
  check_bounds(site);
  check_annotations(site);
}

/// Whether `node` stands for an instruction of the file that has this fault too. A backend's late
/// stages allow more than we do, and a rule that annotates, inlines or rebuilds it is not to blame.
bool was_there_before(const Graph& graph, NodeId node, std::string_view fault) {
  const NodeId original = original_of(graph, node);
  if (!original) return false;
  const auto type_of = [&](UseId use) {
    return graph.value(use) ? graph.type(graph.value(use)) : Type();
  };
  if (graph.type(graph.output(node)) != graph.type(graph.output(original)) ||
      !std::ranges::equal(graph.operands(node), graph.operands(original), {}, type_of, type_of)) {
    return false;
  }
  try {
    check_shapes(graph, original,
                 GraphInternals(graph).dialect().decode_attributes(graph, original));
  } catch (const std::runtime_error& earlier) {
    return earlier.what() == fault;
  }
  return false;
}

/// The half of an operation that must have exactly one other half before or after it. A transfer's
/// halves may instead meet through a loop's state.
Half paired_half(const Graph& graph, NodeId node) {
  const auto [whole, half] = split_asynchronous(graph.op(node));
  if (half == Half::None || whole.str() == "Send" || whole.str() == "Recv") return Half::None;
  return has_shape_rule(graph.op(node)) ? half : Half::None;
}

void check_pairing(const Graph& graph, NodeId node) {
  bool is_carried_on = false;
  for (const UseId use : graph.uses(graph.output(node))) {
    const Half half = paired_half(graph, graph.user(use));
    is_carried_on |= half == Half::Done || half == Half::Update;
  }
  const Half own = paired_half(graph, node);
  if (is_carried_on != (own == Half::Start || own == Half::Update)) {
    throw Skip(fmt::format("{} would {}", graph.op(node).str(),
                           is_carried_on ? "stand in for a start" : "never be done"));
  }
}

/// What `async-start` calls is one instruction, which takes the parameters in order.
void check_wrapping(const Graph& graph, NodeId node) {
  static const Symbol async_start("AsyncStart");
  const RegionId region = graph.region(node);
  if (region == graph.main_region()) return;
  const auto reads = [&](UseId use, NodeId parameter) {
    return graph.value(use) == graph.output(parameter);
  };
  if (graph.operand(graph.result(region), 0) == graph.output(node) &&
      std::ranges::equal(graph.operands(node), graph.parameters(region), reads)) {
    return;
  }
  const std::vector<Call> callers = graph.callers(region);
  if (!callers.empty() && graph.op(callers.front().node) == async_start) {
    throw Skip(fmt::format("'{}' is asynchronous, so it may hold only one instruction",
                           graph.name(region)));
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
  if (!GraphInternals(graph).is_new(node)) return;
  check_pairing(graph, node);
  check_wrapping(graph, node);
}

}  // namespace regraft::hlo
