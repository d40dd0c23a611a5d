#include "ops/onnx/inference/inference.h"

#include <algorithm>
#include <unordered_map>

#include "engine/graph/dialect.h"
#include "engine/graph/graph_internals.h"
#include "engine/graph/types/type_memo.h"
#include "engine/support/scoped.h"
#include "ops/onnx/dims/shape_values.h"
#include "ops/onnx/inference/site.h"
#include "ops/onnx/op_name.h"
#include "ops/onnx/opsets.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// Indexed by the op's symbol.
using RuleIndex = std::vector<const InferenceRule*>;

void add_rules(RuleIndex& index, std::span<const InferenceRule> rules,
               std::string_view domain = {}) {
  for (const InferenceRule& rule : rules) {
    for (std::size_t start = 0; start < rule.ops.size();) {
      const std::size_t end = std::min(rule.ops.find(' ', start), rule.ops.size());
      const OpName name{.domain = domain, .type = rule.ops.substr(start, end - start)};
      const std::size_t id = name.symbol().id();
      index.resize(std::max(index.size(), id + 1));
      index[id] = &rule;
      start = end + 1;
    }
  }
}

const InferenceRule* find_in(const RuleIndex& index, Symbol op) {
  return op.id() < index.size() ? index[op.id()] : nullptr;
}

const InferenceRule* standard_rule(Symbol op) {
  static const RuleIndex index = [] {
    RuleIndex all;
    for (const auto rules : {elementwise_rules(), generator_rules(), reshaping_rules(),
                             indexing_rules(), reduction_rules(), spatial_rules(), layer_rules(),
                             container_rules(), control_flow_rules()}) {
      add_rules(all, rules);
    }
    return all;
  }();
  return find_in(index, op);
}

/// No op table lists these ops, so their versions are checked here.
const InferenceRule* contrib_rule(const Graph& graph, Symbol op) {
  static const RuleIndex index = [] {
    RuleIndex all;
    add_rules(all, contrib_rules(), kContribDomain);
    add_rules(all, domainless_contrib_rules());
    return all;
  }();
  const InferenceRule* const rule = find_in(index, op);
  if (rule == nullptr) return nullptr;
  const int version = GraphInternals(graph).dialect().version(op);
  const int newest = OpName::of(op).domain.empty() ? kNewestOpset : 1;
  return version <= newest || version == Dialect::kNewestVersion ? rule : nullptr;
}

void apply(const InferenceRule& rule, Site& site) {
  for (std::size_t i = 0; i < rule.ranked_operands; ++i) {
    if (!site.has_rank(i)) return;
  }
  rule.infer(site);
}

void infer_site(Site& site) {
  if (const RegionId function = site.called_function()) return infer_call(site, function);
  const Symbol op = site.graph().op(site.node());
  const InferenceRule* rule = site.is_standard() ? standard_rule(op) : nullptr;
  if (rule == nullptr) rule = contrib_rule(site.graph(), op);
  if (rule != nullptr) apply(*rule, site);
}

/// A user's declaration of an op may list none of the attributes that its rule reads.
bool follows_from_key(const Site& site, const TypeMemo::Key& key) {
  return !site.has_read_elements() && (key.attributes != nullptr || !site.has_read_attributes());
}

}  // namespace

void infer_as(std::string_view op, Site& site) { apply(*standard_rule(Symbol(op)), site); }

Inferred infer_node(const Typing& typing, NodeId node) {
  const Graph& graph = typing.graph();
  TypeMemo& memo = GraphInternals(graph).type_memo();
  TypeMemo::Key key;
  const bool has_key = TypeMemo::make_key(
      graph, node, [&](ValueId operand) { return typing.of(operand); }, key);
  Inferred inferred;
  if (const Type known = has_key ? memo.find(key) : Type(); !known.is_unknown()) {
    inferred.types.push_back(known);
    return inferred;
  }
  Site site(typing, node);
  try {
    infer_site(site);
    inferred.types = site.take_types();
    if (has_key && follows_from_key(site, key) && inferred.types[0].dtype() != DType::Unknown) {
      memo.add(graph, key, inferred.types[0]);
    }
  } catch (const InvalidNode&) {
    inferred = {.types = site.take_types(), .is_invalid = true};
    std::ranges::transform(inferred.types, inferred.types.begin(), without_shape);
  } catch (const Error&) {
    // What the rule had not yet set stays unknown.
    inferred.types = site.take_types();
  }
  for (const ValueId value : graph.outputs(node)) {
    Type& type = inferred.types[graph.position(value)];
    if (type.dtype() != DType::Unknown) continue;
    type = with_elements_of(type, typing.model().stated_elements(graph, value));
  }
  return inferred;
}

std::vector<Type> infer_types(const Typing& typing, NodeId node) {
  const Graph& graph = typing.graph();
  if (!graph.is_parameter(node)) {
    const OutputTypes types = infer_node(typing, node).types;
    return {types.begin(), types.end()};
  }
  const RegionId region = graph.region(node);
  if (!graph.owner(region)) return {};

  // A subgraph's inputs are inferred together, so the graph is made to ask for them all now.
  thread_local const std::unordered_map<NodeId, Type>* at_hand = nullptr;
  if (at_hand != nullptr) return {at_hand->at(node)};
  const std::span<const NodeId> parameters = graph.parameters(region);
  const std::vector<Type> types = infer_parameters(typing, region);
  std::unordered_map<NodeId, Type> by_node;
  for (std::size_t i = 0; i < parameters.size(); ++i) by_node.emplace(parameters[i], types[i]);
  const Scoped<const std::unordered_map<NodeId, Type>*> offer(at_hand, &by_node);
  for (const NodeId parameter : parameters) graph.type(graph.output(parameter));
  return {by_node.at(node)};
}

bool is_foreign(const Graph& graph, NodeId node) {
  const Symbol op = graph.op(node);
  if (standard_rule(op) != nullptr && graph.op_info(op) != nullptr) return false;
  return contrib_rule(graph, op) == nullptr && OpName::of(op).domain != kContribDomain &&
         !graph.find_function(op.str());
}

Datum shape_value(const Typing& typing, ValueId value) {
  const auto elements = evaluate_elements(typing, value);
  if (!elements) return {};
  List list;
  list.reserve(elements->size());
  for (const Extent element : *elements) {
    list.push_back(element.is_number() ? Datum(element.number()) : Datum(element.dim()));
  }
  return list;
}

}  // namespace regraft::onnx
