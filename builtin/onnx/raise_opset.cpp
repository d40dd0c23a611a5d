// Rules run in the model's own opset, and build what only the later one has in the domain `next`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_set>

#include "builtin/onnx/conversions.h"
#include "builtin/onnx/ports.h"
#include "ops/onnx/op_name.h"
#include "ops/onnx/opsets.h"
#include "regraft/conversion.h"

namespace regraft::builtin::onnx {
namespace {

using regraft::onnx::kNewestOpset;
using regraft::onnx::kNextDomain;
using regraft::onnx::OpName;

bool is_next(const Graph& graph, NodeId node) {
  return OpName::of(graph.op(node)).domain == kNextDomain;
}

/// What is wrong with the node as one of that op; empty if nothing is.
std::string misfit(const Graph& graph, NodeId node, const OpInfo& op) {
  if (!op.has_signature) return "";
  for (const Attribute& attribute : graph.attributes(node)) {
    if (op.find_attribute(attribute.name) == nullptr && !attribute.name.str().starts_with('_')) {
      return fmt::format("it has no attribute '{}' there", attribute.name.str());
    }
  }
  for (const AttributeInfo& attribute : op.attributes) {
    if (attribute.required && find(graph.attributes(node), attribute.name) == nullptr) {
      return fmt::format("it needs the attribute '{}' there", attribute.name.str());
    }
  }
  const std::size_t count = graph.operands(node).size();
  if (count < op.min_operands() || count > op.max_operands())
    return "it takes other operands there";
  if (!graph.outputs(node).empty() &&
      port_at(op.outputs, graph.outputs(node).size() - 1) == nullptr) {
    return "it has fewer outputs there";
  }
  for (std::size_t i = 0; i < count; ++i) {
    const ValueId operand = graph.operand(node, i);
    const DType dtype = operand ? graph.type(operand).dtype() : DType::Unknown;
    if (dtype != DType::Unknown && !takes(op, *port_at(op.operands, i), dtype)) {
      return fmt::format("it does not take {} there", to_string(dtype));
    }
  }
  return "";
}

/// The first of the opsets that the fact lists, of those on the way to `version`.
std::optional<std::int64_t> first_crossed(const Graph& graph, NodeId node, Symbol fact,
                                          std::int64_t version) {
  const Datum listed = graph.fact(node, fact);
  if (!listed.is(Datum::Kind::List)) return std::nullopt;
  for (const std::int64_t opset : listed.as_ints()) {
    if (graph.opset() < opset && opset <= version) return opset;
  }
  return std::nullopt;
}

/// Why the node cannot be in that opset; empty if it can.
std::string obstacle(const Graph& graph, NodeId node, int version) {
  static const Symbol changed_in("changed_in");
  const OpName name = OpName::of(graph.op(node));
  if (graph.is_hidden(node) || (!name.domain.empty() && !is_next(graph, node))) return "";
  const OpInfo* const now = graph.op_info(graph.op(node));
  const OpInfo* const then = op_info_at(graph, Symbol(name.type), version);
  if (is_next(graph, node)) return then != nullptr ? misfit(graph, node, *then) : "it is not there";
  if (now == nullptr) {
    const bool calls_function = static_cast<bool>(graph.find_function(graph.op(node).str()));
    if (!calls_function) return fmt::format("opset {} has no such op", graph.opset());
    return then == nullptr ? "" : "a standard op would hide the function of that name";
  }
  if (then == now) return "";
  if (then == nullptr) return "it has been removed";
  if (const auto change = first_crossed(graph, node, changed_in, version)) {
    return fmt::format("its meaning changed in opset {}, and no rule covers this form", *change);
  }
  return misfit(graph, node, *then);
}

/// The functions whose every call has been inlined or removed. They are not written.
std::unordered_set<RegionId> abandoned_functions(const Graph& graph) {
  std::unordered_set<RegionId> functions;
  for (std::size_t i = 0; i < graph.node_limit(); ++i) {
    if (graph.is_live(NodeId(i))) continue;
    if (const RegionId function = graph.find_function(graph.op(NodeId(i)).str())) {
      functions.insert(function);
    }
  }
  std::erase_if(functions, [&](RegionId function) { return !graph.callers(function).empty(); });
  return functions;
}

/// Those of the graphs that will be written, operands first.
std::vector<NodeId> written_nodes(const Graph& graph) {
  std::unordered_set<RegionId> abandoned = abandoned_functions(graph);
  std::vector<NodeId> nodes;
  for (const RegionId region : graph.regions()) {
    const NodeId owner = graph.owner(region);
    if (owner && abandoned.contains(graph.region(owner))) abandoned.insert(region);
    if (!abandoned.contains(region))
      std::ranges::copy(graph.nodes(region), std::back_inserter(nodes));
  }
  return nodes;
}

/// Throws if `why_not` gives a reason for any of the nodes.
void refuse(const Graph& graph, std::span<const NodeId> nodes, std::int64_t version,
            const std::function<std::string(NodeId)>& why_not) {
  // By op and reason.
  std::map<std::pair<std::string_view, std::string>, std::vector<NodeId>> refused;
  for (const NodeId node : nodes) {
    std::string reason = why_not(node);
    if (reason.empty()) continue;
    refused[{OpName::of(graph.op(node)).type, std::move(reason)}].push_back(node);
  }
  std::vector<std::string> lines;
  for (const auto& [cause, alike] : refused) {
    const std::string others =
        alike.size() > 1 ? fmt::format(" and {} more", alike.size() - 1) : "";
    lines.push_back(fmt::format("{} '{}'{}: {}", cause.first, graph.label(alike.front()), others,
                                cause.second));
  }
  if (lines.empty()) return;
  throw Error(fmt::format("cannot go from opset {} to {} with {}", graph.opset(), version,
                          fmt::join(lines, "; nor with ")));
}

void make_standard(Pass& pass, NodeId node) {
  const Graph& graph = pass.graph();
  NodeSpec spec{.op = Symbol(OpName::of(graph.op(node)).type),
                .attributes = graph.attributes(node),
                .types = std::vector<Type>(graph.outputs(node).size()),
                .name = std::string(graph.name(node))};
  for (const UseId use : graph.operands(node)) spec.operands.push_back(graph.value(use));
  if (!pass.apply(node, [&](Rewriter& rewriter) { rewriter.rewrite(rewriter.build(spec)); })) {
    throw Error(fmt::format("cannot build {} '{}' in opset {}; --trace tells why", spec.op.str(),
                            graph.label(node), graph.opset()));
  }
}

}  // namespace

NodeId next_like(Context& context, NodeId node, const std::vector<std::optional<ValueId>>& operands,
                 const Attributes& attributes, const std::optional<std::string>& name) {
  NodeSpec spec{.op = OpName{kNextDomain, OpName::of(context.graph().op(node)).type}.symbol(),
                .attributes = attributes,
                .name = name.value_or("")};
  for (const auto& operand : operands) spec.operands.push_back(operand.value_or(ValueId()));
  return context.build(std::move(spec));
}

bool holds_outdated_node(const Graph& graph, NodeId node, std::int64_t version) {
  if (version <= graph.opset() || version > kNewestOpset) return false;
  const auto is_outdated = [&](NodeId inner) {
    const std::span<const Call> calls = graph.calls(inner);
    const bool has_subgraphs = !calls.empty() && graph.owner(calls.front().region);
    return !obstacle(graph, inner, static_cast<int>(version)).empty() ||
           (has_subgraphs && holds_outdated_node(graph, inner, version));
  };
  return std::ranges::any_of(graph.calls(node), [&](const Call& call) {
    return std::ranges::any_of(graph.nodes(call.region), is_outdated);
  });
}

void refuse_runtime_gaps(const Graph& graph, std::int64_t version) {
  static const Symbol gaps("onnxruntime_breaks_in");
  refuse(graph, written_nodes(graph), version, [&](NodeId node) -> std::string {
    const auto gap = first_crossed(graph, node, gaps, version);
    if (!gap) return "";
    return fmt::format(
        "onnxruntime cannot run it, or gives other results, from opset {} on "
        "(--set any_runtime=true allows that)",
        *gap);
  });
}

void raise_opset(Pass& pass, std::int64_t version, const std::vector<std::string>& unversioned) {
  const Graph& graph = pass.graph();
  if (version > kNewestOpset || version < 1) {
    throw Error(fmt::format("there are opsets 1 to {}, and no {}", kNewestOpset, version));
  }
  const std::vector<NodeId> nodes = written_nodes(graph);
  const auto is_standard = [&](NodeId node) {
    return !graph.is_hidden(node) && OpName::of(graph.op(node)).domain.empty();
  };
  // A model of other domains alone need not import this one, and then only seems to be newer.
  if (version < graph.opset() && std::ranges::any_of(nodes, is_standard)) {
    throw Error(fmt::format("the model has opset {}, which cannot be lowered to {}", graph.opset(),
                            version));
  }
  if (version <= graph.opset()) return;
  refuse(graph, nodes, version, [&](NodeId node) {
    const Symbol op = graph.op(node);
    const bool is_unversioned =
        graph.op_info(op) == nullptr && std::ranges::count(unversioned, op.str()) != 0;
    return is_unversioned ? "" : obstacle(graph, node, static_cast<int>(version));
  });
  set_opset(pass, static_cast<int>(version));
  for (const NodeId node : nodes) {
    if (graph.is_live(node) && is_next(graph, node)) make_standard(pass, node);
  }
}

}  // namespace regraft::builtin::onnx
