// The part of `Application` that builds new nodes.

#include <fmt/core.h>

#include <algorithm>

#include "engine/apply/application.h"
#include "engine/apply/op_check.h"
#include "engine/graph/ports.h"
#include "regraft/limits.h"

namespace regraft {
namespace {

/// An omitted operand holds a place only where later operands need it to.
void drop_omitted_operands(const OpInfo* op, NodeSpec& spec) {
  if (op != nullptr && op->has_signature && std::ranges::count(spec.operands, ValueId()) > 0) {
    const auto ports = operand_ports(*op, spec.operands.size(), spec.attributes);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (spec.operands[i] || (ports[i] != nullptr && !ports[i]->variadic)) {
        spec.operands[kept++] = spec.operands[i];
      }
    }
    spec.operands.resize(kept);
  }
  while (!spec.operands.empty() && !spec.operands.back()) spec.operands.pop_back();
}

bool is_function_without_results(const Graph& graph, Symbol op) {
  const RegionId function = graph.find_function(op.str());
  return function && graph.result(function) && graph.operands(graph.result(function)).empty();
}

}  // namespace

NodeId Application::build_in(RegionId region, NodeSpec spec) {
  for (const ValueId operand : spec.operands) {
    if (operand) usable(operand);
  }
  if (!spec.device) {
    spec.device = root_ ? graph().device(root_) : Symbol();
  } else if (!spec.device->empty() && !dialect().has_devices()) {
    throw Error(fmt::format("{} graphs have no devices", dialect().name()));
  }
  check_op_exists(graph(), spec.op);
  drop_omitted_operands(graph().op_info(spec.op), spec);

  dialect().complete(graph(), root_, spec);
  boost::container::small_vector<Symbol, 2> declined;
  std::erase_if(spec.attributes, [&](const Attribute& entry) {
    if (entry.value.is_none()) declined.push_back(entry.name);
    return entry.value.is_none();
  });
  for (auto& [name, value] : spec.attributes) {
    check_attribute(graph(), spec.op, name, value);
    value = dialect().convert_attribute(graph(), spec.op, name, std::move(value));
  }
  check_node(graph(), spec);

  const bool needs_anchor = spec.anchored && spec.operands.empty();
  const NodeId draft = add_draft(region, std::move(spec), false);
  for (const Symbol name : declined) edits_.add(edit::Decline{draft, name});
  if (needs_anchor) anchor(draft);
  return draft;
}

// An edge from a choice is live whichever way it goes, one from a fed node makes that run, and one
// from a lazy call waits only for the effects that its function promises.
bool Application::needs_reader(NodeId node) const {
  const Flow flow = dialect().flow(graph(), node);
  return flow == Flow::Choice || flow == Flow::Fed || internals_.is_lazy_call(node);
}

NodeId Application::control_source(ValueId value) {
  if (!needs_reader(graph().producer(value))) return graph().producer(value);
  return build({.op = dialect().identity_op(), .operands = {value}});
}

NodeId Application::build_special(SpecialNode node) {
  return node.hidden ? add_draft(region_, std::move(node.spec), true) : build(std::move(node.spec));
}

ValueId Application::constant(const Tensor& tensor) {
  SpecialNode node = dialect().constant_node(graph(), region_, tensor);
  if (node.spec.types.empty()) node.spec.types = {tensor.type()};
  return graph().output(build_special(std::move(node)));
}

NodeId Application::add_draft(RegionId region, NodeSpec spec, bool hidden) {
  check_growth();
  std::size_t output_count = spec.types.size();
  if (output_count == 0) {
    const OpInfo* const op = hidden ? nullptr : graph().op_info(spec.op);
    output_count = op != nullptr ? default_output_count(*op, spec.attributes) : 1;
    if (op == nullptr && !hidden && is_function_without_results(graph(), spec.op)) output_count = 0;
  }
  if (output_count > limits::kListSize) {
    throw Error(fmt::format("{} would have {} outputs", spec.op.str(), output_count));
  }
  const NodeInit init{.op = spec.op,
                      .output_count = output_count,
                      .name = editor_.store(spec.name),
                      .device = spec.device.value_or(Symbol()),
                      .hidden = hidden};
  const NodeId draft = editor_.add_draft(region, init, spec.operands, origin_of(root_));
  for (std::size_t i = 0; i < spec.types.size(); ++i) {
    if (!spec.types[i].is_unknown()) editor_.declare_type(graph().output(draft, i), spec.types[i]);
  }
  ValueMap copied;
  give_attributes(draft, std::move(spec.attributes), copied);
  return draft;
}

NodeId Application::origin_of(NodeId node) const {
  return node && internals_.is_new(node) ? internals_.origin(node) : node;
}

void Application::check_growth() const {
  if (is_past_limit()) {
    throw Error(fmt::format("the rules have passed the limit of {} nodes built", node_budget_));
  }
}

void Application::anchor(NodeId draft) {
  if (!root_ || is_draft(region_)) return;
  if (const NodeId source = dialect().anchor(*this)) {
    edits_.add(edit::Dependency{source, draft, true});
  }
}

}  // namespace regraft
