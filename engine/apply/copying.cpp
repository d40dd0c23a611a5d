// The part of `Application` that copies nodes, and the regions nested in them.

#include "engine/apply/application.h"

namespace regraft {
namespace {

using Kind = Datum::Kind;

void append_calls(const Graph& graph, NodeId node, Symbol attribute, const Datum& value,
                  std::vector<Call>& calls) {
  if (value.is(Kind::Region)) {
    calls.push_back({node, attribute, value.as_region()});
  } else if (value.is(Kind::Function)) {
    const RegionId function = graph.find_function(value.as_function().name);
    if (function) calls.push_back({node, attribute, function});
  } else if (value.is(Kind::List)) {
    for (const Datum& element : value.as_list())
      append_calls(graph, node, attribute, element, calls);
  }
}

ValueId mapped(const std::unordered_map<ValueId, ValueId>& values, ValueId value) {
  const auto found = values.find(value);
  return found == values.end() ? value : found->second;
}

}  // namespace

std::vector<Call> Application::calls_of(NodeId node, const Attributes& attributes) const {
  static const Symbol kOp("op");
  std::vector<Call> calls;
  const RegionId function = graph().find_function(graph().op(node).str());
  if (function && dialect().ops_name_functions()) calls.push_back({node, kOp, function});
  for (const auto& [name, value] : attributes) append_calls(graph(), node, name, value, calls);
  return calls;
}

bool Application::is_nested(RegionId region) const {
  return graph().owner(region) || (is_draft(region) && dialect().nests_graphs());
}

void Application::give_attributes(NodeId draft, Attributes attributes, ValueMap& values) {
  for (const Call& call : calls_of(draft, attributes)) {
    if (is_draft(call.region)) edits_.add(edit::Named{draft, call.region});
    if (find(attributes, call.attribute) == nullptr || !is_nested(call.region)) {
      editor_.add_call(draft, call.attribute, call.region);
    }
  }
  for (auto& [name, value] : attributes) value = with_own_regions(draft, name, value, values);
  editor_.set_attributes(draft, std::move(attributes));
}

// A nested region has one owner, so a new node gets a copy of it.
Datum Application::with_own_regions(NodeId draft, Symbol attribute, const Datum& value,
                                    ValueMap& values) {
  if (value.is(Kind::Region) && is_nested(value.as_region())) {
    const RegionId copy = copy_region(value.as_region(), values);
    editor_.nest(draft, attribute, copy);
    return copy;
  }
  if (!value.is(Kind::List) || value.as_list().empty() || !value.as_list()[0].is(Kind::Region)) {
    return value;
  }
  List regions = value.as_list();
  for (Datum& region : regions) region = with_own_regions(draft, attribute, region, values);
  return regions == value.as_list() ? value : Datum(std::move(regions));
}

NodeId Application::copy_node(NodeId original, RegionId region, ValueMap& values) {
  check_growth();
  const Graph& source = graph();
  const ValueId first = source.output(original);
  const NodeInit init{
      .op = source.op(original),
      .output_count = source.outputs(original).size(),
      .name = source.name(original).empty() && first ? source.name(first) : source.name(original),
      .source = internals_.source(original),
      .device =
          source.device(original).empty() && root_ ? source.device(root_) : source.device(original),
      .hidden = source.is_hidden(original)};
  const std::vector<ValueId> operands(source.operands(original).size());
  const NodeId copy = editor_.add_draft(region, init, operands, origin_of(original));
  for (const ValueId output : source.outputs(original)) {
    const ValueId twin = source.output(copy, source.position(output));
    values[output] = twin;
    if (graph().has_declared_type(output)) editor_.declare_type(twin, source.type(output));
  }
  give_attributes(copy,
                  is_draft(region_) ? dialect().moved_attributes(source, original, root_)
                                    : dialect().inlined_attributes(source, original, root_),
                  values);
  return copy;
}

// Apart from `copy_node`, because a loop's back edge comes from a node that is copied later.
void Application::connect_copy(NodeId original, NodeId copy, const ValueMap& values) {
  for (const UseId use : graph().operands(original)) {
    editor_.set_draft_operand(graph().operands(copy)[graph().position(use)],
                              mapped(values, graph().value(use)));
  }
}

RegionId Application::copy_region(RegionId original, ValueMap& values) {
  const RegionId region = editor_.add_draft_region(original);
  std::vector<NodeId> nodes = graph().nodes(original).to_vector();
  nodes.push_back(graph().result(original));
  std::unordered_map<NodeId, NodeId> copies;
  for (const NodeId node : nodes) {
    const NodeId copy = copies[node] = copy_node(node, region, values);
    if (graph().is_result(node)) {
      editor_.set_draft_result(copy);
    } else {
      editor_.link(copy, NodeId());
    }
  }
  for (const NodeId parameter : graph().parameters(original)) {
    editor_.add_parameter(copies.at(parameter));
  }
  for (const NodeId node : nodes) {
    connect_copy(node, copies.at(node), values);
    for (const ControlId edge : graph().control_inputs(node)) {
      editor_.add_control(copies.at(graph().source(edge)), copies.at(node));
    }
  }
  return region;
}

}  // namespace regraft
