// Creating and labelling records. graph_links.cpp threads them into lists.

#include "engine/graph/graph_editor.h"

#include <algorithm>

#include "engine/graph/graph_tables.h"
#include "engine/graph/versioned_dialect.h"
#include "engine/support/huge_pages.h"

namespace regraft {

void GraphEditor::reserve(std::size_t nodes, std::size_t values, std::size_t uses) {
  // Room for rewrites to add as much again. Pages cost nothing until they are touched.
  const auto make_room = [](auto& arena, std::size_t count) {
    if (count > arena.capacity()) reserve_in_huge_pages(arena, 2 * count);
  };
  make_room(graph_.nodes_, nodes);
  make_room(graph_.values_, values);
  make_room(graph_.uses_, uses);
}

std::string_view GraphEditor::store(std::string_view text) {
  if (text.empty()) return {};
  auto* const copy = static_cast<char*>(graph_.tables_->texts.allocate(text.size(), 1));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

RegionId GraphEditor::add_region(std::string_view name) {
  const RegionId region(graph_.regions_.size());
  graph_.regions_.push_back({.name = name, .origin = region});
  if (!graph_.main_region_) graph_.main_region_ = region;
  return region;
}

void GraphEditor::declare_function(RegionId region) {
  graph_.tables_->functions.insert_or_assign(at(region).name, region);
}

NodeId GraphEditor::allocate(RegionId region, const NodeInit& init) {
  if (init.operand_count >= UINT32_MAX - graph_.uses_.size() ||
      init.output_count >= UINT32_MAX - graph_.values_.size()) {
    throw Error("the graph has too many edges");
  }
  const NodeId node(graph_.nodes_.size());
  graph_.nodes_.push_back({.op = init.op,
                           .flags = init.hidden ? detail::kHidden : detail::NodeFlags{0},
                           .first_operand = static_cast<std::uint32_t>(graph_.uses_.size()),
                           .operand_count = static_cast<std::uint32_t>(init.operand_count),
                           .first_output = static_cast<std::uint32_t>(graph_.values_.size()),
                           .output_count = static_cast<std::uint32_t>(init.output_count),
                           .region = region,
                           .device = init.device,
                           .name = detail::Text(init.name),
                           .source = detail::Text(init.source)});
  for (std::size_t i = 0; i < init.operand_count; ++i) graph_.uses_.push_back({.user = node});
  for (std::size_t i = 0; i < init.output_count; ++i) graph_.values_.push_back({.producer = node});
  return node;
}

NodeId GraphEditor::add_node(RegionId region, const NodeInit& init) {
  const NodeId node = allocate(region, init);
  set_live(node, true);
  link(node, NodeId());
  return node;
}

void GraphEditor::add_parameter(NodeId node) {
  at(node).flags |= detail::kParameter;
  at(at(node).region).parameters.push_back(node);
}

NodeId GraphEditor::set_results(RegionId region, std::span<const ValueId> values, bool implicit) {
  const NodeId node =
      allocate(region, {.operand_count = values.size(), .output_count = 0, .hidden = true});
  set_draft_result(node);
  set_live(node, true);
  at(region).implicit_outputs = implicit;
  for (std::size_t i = 0; i < values.size(); ++i) set_operand(graph_.operands(node)[i], values[i]);
  return node;
}

void GraphEditor::set_operand(UseId use, ValueId value) {
  if (at(use).value) unlink(use);
  at(use).value = value;
  if (value) link(use, value);
}

ControlId GraphEditor::add_control(NodeId source, NodeId target) {
  const ControlId edge = add_draft_control(source, target);
  link_source(edge, source);
  link_target(edge, target);
  return edge;
}

void GraphEditor::add_call(NodeId node, Symbol attribute, RegionId region) {
  at(node).flags |= detail::kHasCalls;
  graph_.tables_->calls[node].push_back({node, attribute, region});
  if (!graph_.is_live(node)) return;
  std::vector<NodeId>& callers = graph_.tables_->callers[region];
  if (callers.empty() || callers.back() != node) callers.push_back(node);
}

void GraphEditor::nest(NodeId node, Symbol attribute, RegionId region) {
  at(region).owner = node;
  add_call(node, attribute, region);
}

void GraphEditor::set_name(ValueId value, std::string_view name) {
  at(value).name = detail::Text(name);
}

void GraphEditor::declare_type(ValueId value, Type type) {
  at(value).type = type;
  at(value).type_state = detail::TypeState::Declared;
}

void GraphEditor::set_attributes(NodeId node, Attributes attributes) {
  for (auto& [name, value] : attributes) {
    if (value.is(Datum::Kind::Tensor) && !value.spelling()) value = value.as_tensor().stored();
  }
  const auto id = at(node).attributes;
  if (id && !graph_.tables_->attributes[id.index()].is_shared) {
    graph_.tables_->attributes[id.index()].entries = std::move(attributes);
  } else {
    at(node).attributes = graph_.tables_->add(std::move(attributes));
  }
}

void GraphEditor::drop_large_tensors(NodeId node) {
  constexpr std::size_t kLargestKept = 4096;
  if ((at(node).flags & detail::kNew) == 0 || !at(node).attributes) return;
  for (auto& [name, value] : graph_.tables_->attributes[at(node).attributes.index()].entries) {
    if (!value.is(Datum::Kind::Tensor) || value.as_tensor().byte_size() <= kLargestKept) continue;
    const Tensor tensor = value.as_tensor();
    value = Tensor::deferred(tensor.dtype(), tensor.shape(),
                             []() -> Tensor { throw Error("this constant has been removed"); });
  }
}

void GraphEditor::set_op_table(std::shared_ptr<const OpTable> ops) {
  if (!ops || ops == graph_.tables_->ops) return;
  graph_.tables_->ops = std::move(ops);
  graph_.tables_->forget_ops();
  graph_.tables_->region_has_effects.clear();
  forget_inferred_types();
}

void GraphEditor::raise_opset(int version) {
  auto* const dialect = dynamic_cast<VersionedDialect*>(graph_.tables_->dialect.get());
  if (dialect == nullptr) throw Error("this graph has no operator sets");
  dialect->raise_version(graph_, version);
  graph_.tables_->forget_ops();
  graph_.tables_->region_has_effects.clear();
  forget_inferred_types();
  advance_revision();
}

[[gnu::flatten]] NodeId GraphEditor::add_draft(RegionId region, const NodeInit& init,
                                               std::span<const ValueId> operands, NodeId origin) {
  NodeInit sized = init;
  sized.operand_count = operands.size();
  const NodeId node = allocate(region, sized);
  at(node).flags |= detail::kNew;
  at(node).origin = origin;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    set_draft_operand(graph_.operands(node)[i], operands[i]);
  }
  return node;
}

RegionId GraphEditor::add_draft_region(RegionId original) {
  const RegionId region(graph_.regions_.size());
  graph_.regions_.push_back({.live = false, .changed = true});
  if (original) {
    at(region).name = at(original).name;
    at(region).origin = at(original).origin;
  }
  return region;
}

void GraphEditor::declare_new_function(RegionId region, std::string_view name) {
  at(region).name = store(name);
  declare_function(region);
  graph_.tables_->dialect->add_function(graph_, region);
}

void GraphEditor::remove_function(RegionId region) {
  const NodeId result = at(region).result;
  for (const UseId use : graph_.operands(result)) set_operand(use, ValueId());
  set_live(result, false);
  at(region).live = false;
  undeclare_function(region);
}

void GraphEditor::undeclare_function(RegionId region) {
  const std::string_view name = at(region).name;
  if (graph_.find_function(name) == region) graph_.tables_->functions.erase(name);
}

bool GraphEditor::was_ever_called(RegionId region) const {
  return graph_.tables_->callers.contains(region);
}

void GraphEditor::set_draft_result(NodeId node) {
  at(node).flags |= detail::kResult | detail::kHidden;
  at(node).position = UINT64_MAX;
  at(node).attributes = Graph::Tables::kNoAttributes;
  at(at(node).region).result = node;
}

ControlId GraphEditor::add_draft_control(NodeId source, NodeId target) {
  graph_.controls_.push_back({.source = source, .target = target});
  return ControlId(graph_.controls_.size() - 1);
}

void GraphEditor::discard_since(const Checkpoint& checkpoint) {
  Graph::Tables& tables = *graph_.tables_;
  for (std::size_t index = checkpoint.nodes; index < graph_.nodes_.size(); ++index) {
    const detail::NodeRecord& draft = graph_.nodes_[index];
    if ((draft.flags & detail::kHasCalls) != 0) tables.calls.erase(NodeId(index));
    if (draft.attributes && !tables.attributes[draft.attributes.index()].is_shared) {
      tables.attributes[draft.attributes.index()].entries.clear();
      tables.free_attributes.push_back(draft.attributes);
    }
  }
  for (std::size_t index = checkpoint.regions; index < graph_.regions_.size(); ++index) {
    tables.region_has_effects.erase(RegionId(index));
    undeclare_function(RegionId(index));
  }
  graph_.nodes_.resize(checkpoint.nodes);
  graph_.values_.resize(checkpoint.values);
  graph_.uses_.resize(checkpoint.uses);
  graph_.controls_.resize(checkpoint.controls);
  graph_.regions_.resize(checkpoint.regions);
}

void GraphEditor::set_live(NodeId node, bool live) {
  if (graph_.is_live(node) == live) return;
  at(node).flags ^= detail::kLive;
  if (graph_.is_hidden(node)) return;
  graph_.node_count_ = live ? graph_.node_count_ + 1 : graph_.node_count_ - 1;
}

void GraphEditor::register_calls(NodeId node) {
  for (const Call& call : graph_.calls(node)) {
    std::vector<NodeId>& callers = graph_.tables_->callers[call.region];
    const auto place = std::ranges::lower_bound(callers, node);
    if (place == callers.end() || *place != node) callers.insert(place, node);
  }
}

void GraphEditor::set_calls(NodeId node, std::vector<Call> calls) {
  if (calls.empty() && graph_.calls(node).empty()) return;
  at(node).flags |= detail::kHasCalls;
  graph_.tables_->calls[node] = std::move(calls);
}

void GraphEditor::remove_operand(UseId use) {
  const NodeId user = graph_.user(use);
  const IdRange<UseId> operands = graph_.operands(user);
  for (std::size_t i = graph_.position(use); i < operands.size(); ++i) {
    set_operand(operands[i], graph_.operand(user, i + 1));
  }
  --at(user).operand_count;
  mark_rewired(user);
}

void GraphEditor::remove_parameter(NodeId node) {
  at(node).flags ^= detail::kParameter;
  std::erase(at(at(node).region).parameters, node);
}

void GraphEditor::tidy() { graph_.tables_->dialect->tidy(graph_); }

void GraphEditor::mark_rewired(NodeId node) {
  at(node).flags |= detail::kRewired;
  mark_changed(at(node).region);
}

void GraphEditor::mark_edited(NodeId node) {
  at(node).flags |= detail::kEdited;
  mark_changed(at(node).region);
}

void GraphEditor::mark_changed(RegionId region) {
  auto& effects = graph_.tables_->region_has_effects;
  // No verdict rests on a region that has none. Assigned, since `clear` would visit every bucket.
  if (region != graph_.main_region_ && effects.contains(region)) {
    effects = std::decay_t<decltype(effects)>();
  }
  for (; !at(region).changed; region = at(at(region).owner).region) {
    at(region).changed = true;
    if (!at(region).owner) break;
  }
}

namespace {

void forget_type(detail::ValueRecord& value) {
  if (value.type_state == detail::TypeState::Inferred && !value.type.is_static()) {
    value.type_state = detail::TypeState::Pending;
  }
}

}  // namespace

void GraphEditor::forget_inferred_types(NodeId node) {
  // Outputs are inferred together, and edit after edit may forget those of one wide node.
  for (const ValueId value : graph_.outputs(node)) {
    if (at(value).type_state == detail::TypeState::Pending) return;
    forget_type(at(value));
  }
}

void GraphEditor::forget_inferred_types() {
  for (detail::ValueRecord& value : graph_.values_) forget_type(value);
}

}  // namespace regraft
