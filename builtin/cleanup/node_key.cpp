#include "builtin/cleanup/node_key.h"

#include <algorithm>
#include <cmath>

#include "regraft/hash.h"
#include "regraft/op_info.h"
#include "regraft/operators.h"

namespace regraft::builtin {
namespace {

/// Trained weights differ within this many bytes, so the rest of them stays on disk.
constexpr std::size_t kSampledBytes = 256;

/// As `==` in a rule, which knows that defaults are rounded, but -0.0 is not 0.0.
bool is_default(const Graph& graph, const Datum& value, const Datum& fallback) {
  const auto has_same_sign = [](const Datum& a, const Datum& b) {
    return !a.is_number() || !b.is_number() ||
           std::signbit(a.as_float()) == std::signbit(b.as_float());
  };
  if (equal(&graph, value, fallback) != Truth::True) return false;
  if (!value.is(Datum::Kind::List) || !fallback.is(Datum::Kind::List)) {
    return has_same_sign(value, fallback);
  }
  return std::ranges::equal(value.as_list(), fallback.as_list(), has_same_sign);
}

}  // namespace

NodeKey::NodeKey(const Graph& graph, NodeId node) : graph_(graph), node_(node) {
  for (const UseId use : graph.operands(node)) operands_.push_back(graph.value(use));
  while (!operands_.empty() && !operands_.back()) operands_.pop_back();
  // With more operands, another order would round differently.
  if (operands_.size() == 2 && operands_[1] < operands_[0]) {
    const OpInfo* const info = graph.op_info(graph.op(node));
    if (info != nullptr && info->commutative) std::swap(operands_[0], operands_[1]);
  }
  for (const ControlId edge : graph.control_inputs(node)) {
    control_inputs_.push_back(graph.source(edge));
  }
  std::sort(control_inputs_.begin(), control_inputs_.end());
  if (operands_.empty() && graph.outputs(node).size() == 1) {
    constant_ = graph.constant(graph.output(node));
  }
}

std::size_t NodeKey::hash(int depth) const {
  std::size_t hash = 0;
  if (depth == 0) {
    hash = mix(graph_.device(node_).id(), constant_ ? 0 : graph_.op(node_).id());
    if (constant_) hash = mix(hash, constant_->type().id());
    for (const ValueId operand : operands_) hash = mix(hash, operand.index());
    for (const NodeId source : control_inputs_) hash = mix(hash, source.index());
  } else if (constant_ && depth <= 2) {
    const std::string_view bytes = constant_->bytes();
    hash = std::hash<std::string_view>()(depth == 1 ? bytes.substr(0, kSampledBytes) : bytes);
  } else if (depth == 1 || depth == 3) {
    for (const Attribute& attribute : telling_attributes()) {
      hash = mix(mix(hash, attribute.name.id()), attribute.value.hash());
    }
  } else if (depth == 2) {
    for (const ValueId value : graph_.outputs(node_)) hash = mix(hash, graph_.type(value).id());
  }
  return hash;
}

Attributes NodeKey::telling_attributes() const {
  if (graph_.is_hidden(node_)) return {};
  const OpInfo* const info = graph_.op_info(graph_.op(node_));
  Attributes attributes = graph_.attributes(node_);
  std::erase_if(attributes, [&](const Attribute& attribute) {
    const AttributeInfo* const declared =
        info != nullptr ? info->find_attribute(attribute.name) : nullptr;
    if (declared == nullptr) return graph_.is_bookkeeping(attribute.name);
    // A constant's own attributes are only one way to spell its tensor.
    return constant_ || is_default(graph_, attribute.value, declared->default_value);
  });
  std::ranges::sort(attributes, {}, [](const Attribute& attribute) { return attribute.name.id(); });
  return attributes;
}

// An inferred type follows from the rest of the key, but a stated one can be all that tells two
// conversions or broadcasts apart.
bool NodeKey::has_types_of(const NodeKey& other) const {
  return std::ranges::equal(
      graph_.outputs(node_), graph_.outputs(other.node_), [&](ValueId a, ValueId b) {
        return (!graph_.has_declared_type(a) && !graph_.has_declared_type(b)) ||
               !provably_different(graph_.type(a), graph_.type(b));
      });
}

bool operator==(const NodeKey& a, const NodeKey& b) {
  const Graph& graph = a.graph_;
  const bool has_same_edges = a.operands_ == b.operands_ && a.control_inputs_ == b.control_inputs_;
  if (!has_same_edges || graph.device(a.node_) != graph.device(b.node_)) return false;
  if (!a.constant_ && graph.op(a.node_) != graph.op(b.node_)) return false;
  return a.constant_ == b.constant_ && a.has_types_of(b) &&
         a.telling_attributes() == b.telling_attributes();
}

}  // namespace regraft::builtin
