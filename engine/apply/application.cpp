#include "engine/apply/application.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/apply/op_check.h"
#include "regraft/limits.h"
#include "regraft/op_info.h"

namespace regraft {

Application::Application(SessionState& state, Graph& graph)
    : Rewriter(state),
      editor_(graph),
      internals_(graph),
      forecast_(graph),
      node_budget_(limits::kNewNodes + (limits::kNewNodesPerNode + 1) * graph.node_limit()) {}

void Application::begin(NodeId root) {
  root_ = root;
  region_ = root ? graph().region(root) : graph().main_region();
  start_ = editor_.checkpoint();
  matched_.clear();
  roots_.clear();
  edits_.truncate(0);
}

void Application::backtrack(const Mark& mark) {
  edits_.truncate(mark.edits);
  if (editor_.checkpoint() != mark.drafts) editor_.discard_since(mark.drafts);
}

std::vector<NodeId> Application::inner_nodes() const {
  std::vector<NodeId> inner;
  inner.reserve(matched_.size());
  for (const NodeId node : matched_) {
    if (std::ranges::count(roots_, node) > 0 || std::ranges::count(inner, node) > 0) continue;
    const ValueId output = graph().output(node);
    if (!output || !graph().constant(output)) inner.push_back(node);
  }
  return inner;
}

boost::container::small_vector<Application::Replacement, 2> Application::replacements() const {
  boost::container::small_vector<Replacement, 2> found;
  const auto add = [&](ValueId old_value, ValueId new_value, UseId use) {
    if (old_value && old_value != new_value) found.push_back({old_value, new_value, use});
  };
  edits_.each<edit::ReplaceValue>(
      [&](const edit::ReplaceValue& edit) { add(edit.old_value, edit.new_value, {}); });
  edits_.each<edit::ReplaceUse>([&](const edit::ReplaceUse& edit) {
    add(graph().value(edit.use), edit.new_value, edit.use);
  });
  return found;
}

bool Application::is_replaceable(NodeId node) const {
  static const Symbol kReplaceable("replaceable");
  bool is_inlined = false;
  edits_.each<edit::Inline>([&](edit::Inline edit) {
    is_inlined |= std::ranges::count(graph().calls(node), edit.region, &Call::region) > 0;
  });
  const OpInfo* const op = graph().op_info(graph().op(node));
  return is_inlined || (op != nullptr && op->find_fact(kReplaceable) != nullptr &&
                        graph().fact(node, kReplaceable) == Datum(true));
}

bool Application::is_erased(NodeId node) const {
  bool erased = node == root_ && edits_.has<edit::Rewrite>();
  edits_.each<edit::Erase>([&](edit::Erase erase) { erased |= erase.node == node; });
  return erased;
}

void Application::refuse(NodeId node) const {
  if (node.index() >= graph().node_limit()) throw Error("expected a node, found none");
  throw Skip(fmt::format("{} has been removed", graph().label(node)));
}

void Application::rewrite(std::span<const ValueId> values) {
  const IdRange<ValueId> outputs = graph().outputs(usable(root_));
  if (edits_.has<edit::Rewrite>()) throw Error("the root is rewritten twice");
  if (values.size() > outputs.size()) {
    throw Error(fmt::format("{} has {} outputs, but {} values are given", graph().label(root_),
                            outputs.size(), values.size()));
  }
  edits_.add(edit::Rewrite{});
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i]) continue;
    replace(outputs[i], values[i]);
    edits_.add(edit::Heir{graph().producer(values[i])});
  }
}

void Application::rewrite(NodeId node) {
  const IdRange<ValueId> outputs = graph().outputs(usable(node));
  rewrite(std::span<const ValueId>());
  edits_.add(edit::Heir{node});
  for (std::size_t i = 0; i < outputs.size() && graph().output(root_, i); ++i) {
    replace(graph().output(root_, i), outputs[i]);
  }
}

void Application::replace(ValueId old_value, ValueId new_value) {
  if (is_draft(graph().producer(usable(old_value)))) {
    throw Error("a new value has no uses to replace");
  }
  edits_.add(edit::ReplaceValue{old_value, usable(new_value)});
}

void Application::replace(UseId use, ValueId new_value) {
  if (is_draft(usable(graph().user(use)))) {
    editor_.set_draft_operand(use, usable(new_value));
  } else {
    edits_.add(edit::ReplaceUse{use, usable(new_value)});
  }
}

void Application::replace(ControlId edge, NodeId new_source) {
  usable(graph().source(edge));
  usable(graph().target(edge));
  edits_.add(edit::ReplaceControl{edge, usable(new_source)});
}

void Application::set_attribute(NodeId node, Symbol name, Datum value) {
  if (graph().is_hidden(usable(node))) {
    throw Skip(fmt::format("{} is not an op, and has no attributes", graph().label(node)));
  }
  if (value.is(Datum::Kind::Region) && is_draft(value.as_region()) &&
      is_nested(value.as_region())) {
    throw Error("a subgraph cannot be set in place; build a new node with it");
  }
  const Symbol op = graph().op(node);
  check_attribute(graph(), op, name, value);
  if (!value.is_none()) value = dialect().convert_attribute(graph(), op, name, std::move(value));
  edits_.add(edit::SetAttribute{node, name, std::move(value)});
}

void Application::set_device(NodeId node, Symbol device) {
  if (!device.empty() && !dialect().has_devices()) {
    throw Error(fmt::format("{} graphs have no devices", dialect().name()));
  }
  edits_.add(edit::SetDevice{usable(node), device});
}

void Application::set_name(NodeId node, std::string name) {
  edits_.add(edit::SetName{usable(node), std::move(name)});
}

void Application::order(NodeId before, NodeId after) {
  if (!dialect().has_control_edges()) {
    throw Error(fmt::format("{} graphs have no control edges", dialect().name()));
  }
  edits_.add(edit::Order{usable(before), usable(after)});
}

void Application::erase(NodeId node) {
  if (is_draft(usable(node))) throw Error("a new node cannot be erased");
  if (graph().is_parameter(node) || graph().is_result(node)) {
    throw Skip(fmt::format("{} is part of its graph's signature", graph().label(node)));
  }
  edits_.add(edit::Erase{node});
}

void Application::keep(NodeId node) { edits_.add(edit::Keep{usable(node)}); }

}  // namespace regraft
