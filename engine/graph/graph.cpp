#include "regraft/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_tables.h"

namespace regraft {

Graph::Graph(std::unique_ptr<Dialect> dialect, std::shared_ptr<const OpTable> ops)
    : tables_(std::make_unique<Tables>()) {
  tables_->dialect = std::move(dialect);
  tables_->ops = ops ? std::move(ops) : std::make_shared<const OpTable>();
}

Graph::~Graph() = default;

std::string_view Graph::dialect_name() const { return tables_->dialect->name(); }

std::vector<RegionId> Graph::regions() const {
  const auto depth = [this](RegionId nested) {
    std::size_t owners = 0;
    for (; owner(nested); nested = region(owner(nested))) ++owners;
    return owners;
  };
  std::vector<RegionId> live;
  for (const RegionId id : IdRange<RegionId>(0, regions_.size())) {
    if (at(id).live) live.push_back(id);
  }
  std::ranges::stable_sort(live, {}, depth);
  return live;
}

RegionId Graph::find_function(std::string_view name) const {
  if (tables_->functions.empty()) return {};
  const auto found = tables_->functions.find(name);
  return found == tables_->functions.end() ? RegionId() : found->second;
}

const OpInfo* Graph::op_info(Symbol op) const {
  const auto& cache = tables_->op_infos;
  return op.id() < cache.size() && cache[op.id()] ? *cache[op.id()] : tables_->look_up(op);
}

const OpInfo* Graph::Tables::look_up(Symbol op) {
  const OpInfo* const info =
      dialect->is_beyond_table(op) ? nullptr : ops->find(op, dialect->version(op));
  if (op.id() >= op_infos.size()) op_infos.resize(op.id() + 1);
  op_infos[op.id()] = info;
  return info;
}

bool Graph::has_declared_type(ValueId value) const {
  if (at(value).type_state == detail::TypeState::Pending) {
    return tables_->dialect->declared_type(*this, value).has_value();
  }
  return at(value).type_state == detail::TypeState::Declared;
}

NodeId Graph::ancestor_in(RegionId region, NodeId node) const {
  while (node && this->region(node) != region) node = owner(this->region(node));
  return node;
}

std::vector<UseId> Graph::captures(NodeId node) const {
  std::vector<UseId> found;
  if (calls(node).empty()) return found;
  std::vector<NodeId> nested;
  GraphInternals(*this).append_nested_nodes(node, nested);
  for (const NodeId inner : nested) {
    for (const UseId use : operands(inner)) {
      if (value(use) && ancestor_in(region(producer(value(use))), node)) found.push_back(use);
    }
  }
  return found;
}

int Graph::opset(std::string_view domain) const {
  return tables_->dialect->version(domain.empty() ? Symbol() : Symbol(std::string(domain) + "::"));
}

Datum Graph::module_attribute(std::string_view key) const {
  return tables_->dialect->module_attribute(key);
}

Symbol Graph::identity_op() const { return tables_->dialect->identity_op(); }
Buffers Graph::buffers() const { return tables_->dialect->buffers(); }
Flow Graph::flow(NodeId node) const { return tables_->dialect->flow(*this, node); }
Datum Graph::shape_value(ValueId value) const {
  return tables_->dialect->shape_value(*this, value);
}

bool Graph::is_bookkeeping(Symbol attribute) const {
  return tables_->dialect->is_bookkeeping(attribute);
}

std::vector<Call> Graph::callers(RegionId region) const {
  std::vector<Call> found;
  const auto nodes = tables_->callers.find(region);
  if (nodes == tables_->callers.end()) return found;
  for (const NodeId node : nodes->second) {
    if (!is_live(node)) continue;
    for (const Call& call : calls(node)) {
      if (call.region == region) found.push_back(call);
    }
  }
  return found;
}

std::span<const Call> Graph::calls(NodeId node) const {
  if (!has(node, detail::kHasCalls)) return {};
  return tables_->calls.at(node);
}

std::string Graph::label(NodeId node) const {
  if (!name(node).empty()) return std::string(name(node));
  if (is_result(node)) return "the outputs";
  if (output(node) && !name(output(node)).empty()) return std::string(name(output(node)));
  return fmt::format("{}#{}", op(node).str(), node.index());
}

std::string Graph::label(ValueId value) const {
  if (!name(value).empty()) return std::string(name(value));
  if (position(value) == 0) return label(producer(value));
  return fmt::format("{}:{}", label(producer(value)), position(value));
}

const Attributes& Graph::attributes(NodeId node) const {
  if (!at(node).attributes) at(node).attributes = tables_->decode(*this, node);
  return tables_->attributes[at(node).attributes.index()].entries;
}

Graph::Tables::AttributesId Graph::Tables::decode(const Graph& graph, NodeId node) {
  const std::optional<std::string_view> text = dialect->attribute_text(graph, node);
  if (!text) return add(dialect->decode_attributes(graph, node));
  if (text->empty()) return kNoAttributes;
  const Symbol op = graph.op(node);
  Decoded& recent = decoded[(std::hash<std::string_view>()(*text) + op.id()) % decoded.size()];
  if (recent.op != op || recent.text != *text) {
    recent = {op, add(dialect->decode_attributes(graph, node)), *text};
    attributes[recent.id.index()].is_shared = true;
  }
  return recent.id;
}

Datum Graph::attribute(NodeId node, Symbol name) const {
  if (const Datum* const present = find(attributes(node), name)) return *present;
  const OpInfo* const info = op_info(op(node));
  const AttributeInfo* const declared = info ? info->find_attribute(name) : nullptr;
  return declared ? declared->default_value : Datum();
}

std::optional<Tensor> Graph::constant(ValueId value) const {
  return tables_->dialect->constant(*this, value);
}

bool Graph::is_back_edge(NodeId from, NodeId to) const {
  return tables_->dialect->is_back_edge(op(from), op(to));
}

}  // namespace regraft
