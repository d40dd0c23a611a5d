#include "formats/onnx/write/names.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_internals.h"
#include "formats/onnx/proto/schema.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

/// Starts every name that we make, so that few of the file's need to be checked against them.
constexpr std::string_view kPrefix = "rg_";

bool keeps_file_name(const Graph& graph, NodeId node) {
  const GraphInternals internals(graph);
  if (internals.is_new(node)) return false;
  return !internals.is_edited(node) ||
         graph.name(node) == find_bytes(internals.source(node), NodeField::Name);
}

}  // namespace

Names::Names(const Graph& graph, const Model& model)
    : graph_(graph), model_(model), chosen_(graph.value_limit()), texts_(1) {
  note_lookalikes();
  if (model.is_blank) {
    name_blank_interface();
  } else {
    for (const ValueId value : model.body(graph, graph.main_region()).results) {
      results_.push_back(graph.name(value));
    }
  }
  for (const ValueId value : model.renamed) choose(value, graph.name(value));
  move_result_names();
  // Nodes may have moved, and uses may have been redirected, so an inner name could now hide an
  // outer one that is needed.
  for (const ValueId value : model.shadowing) choose(value, fresh(graph.name(value)));
}

std::string_view Names::of(ValueId value) {
  if (is_renamed(value)) return texts_[chosen_[value.index()]];
  const NodeId producer = graph_.producer(value);
  const std::string_view own = graph_.name(value);
  if (!own.empty() && !GraphInternals(graph_).is_new(producer)) return own;
  if (const std::string_view inherited = inherit(value); !inherited.empty()) {
    choose(value, inherited);
    return inherited;
  }
  const Symbol op = graph_.op(producer) == kInitializerOp ? kConstantOp : graph_.op(producer);
  choose(value, fresh(OpName::of(op).type));
  return texts_.back();
}

// A new node that bears the name of the one that it replaces is that node in another form.
std::string_view Names::inherit(ValueId value) {
  const NodeId node = graph_.producer(value);
  const NodeId origin = GraphInternals(graph_).origin(node);
  if (graph_.name(node).empty() || !origin || graph_.is_live(origin) ||
      graph_.region(origin) != graph_.region(node) || graph_.name(node) != graph_.label(origin)) {
    return {};
  }
  const ValueId former = graph_.output(origin, graph_.position(value));
  if (!former || is_renamed(former) || std::ranges::count(results_, graph_.name(former)) != 0) {
    return {};
  }
  // So that it has one heir.
  choose(former, {});
  return graph_.name(former);
}

std::string_view Names::take(NodeId node) {
  const std::string_view wanted = graph_.name(node);
  if (keeps_file_name(graph_, node)) return wanted;
  if (wanted.empty()) return fresh(OpName::of(graph_.op(node)).type);
  const bool is_free = !wanted.starts_with(kPrefix) && node_names().insert(wanted).second;
  return is_free ? wanted : fresh(wanted);
}

std::string_view Names::fresh(std::string_view hint) {
  std::string& name = storage_.emplace_back();
  do {
    name = fmt::format("{}{}_{}", kPrefix, hint, next_number_++);
  } while (lookalikes_.contains(name));
  return name;
}

void Names::note_lookalikes() {
  const auto note = [&](std::string_view name) {
    if (name.starts_with(kPrefix)) lookalikes_.insert(name);
  };
  for (std::size_t i = 0; i < graph_.value_limit(); ++i) note(graph_.name(ValueId(i)));
  for (std::size_t i = 0; i < graph_.node_limit(); ++i) note(graph_.name(NodeId(i)));
}

void Names::name_blank_interface() {
  std::unordered_set<std::string_view> inputs;
  for (const NodeId parameter : graph_.parameters(graph_.main_region())) {
    choose(graph_.output(parameter), graph_.name(parameter));
    inputs.insert(graph_.name(parameter));
  }
  for (std::size_t i = 0; i < graph_.operands(graph_.result(graph_.main_region())).size(); ++i) {
    std::string& name = storage_.emplace_back(fmt::format("output_{}", i));
    while (inputs.contains(name)) name += '_';
    results_.emplace_back(name);
  }
}

void Names::move_result_names() {
  const NodeId result = graph_.result(graph_.main_region());
  const std::vector<ValueId>& before = model_.body(graph_, graph_.main_region()).results;
  std::unordered_set<std::string_view> given;
  std::unordered_set<ValueId> taken;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (graph_.operand(result, i) != before[i]) continue;
    given.insert(results_[i]);
    taken.insert(before[i]);
  }
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const ValueId value = graph_.operand(result, i);
    if (given.insert(results_[i]).second && !graph_.is_parameter(graph_.producer(value)) &&
        taken.insert(value).second) {
      choose(value, results_[i]);
    }
  }
  for (const ValueId former : before) {
    if (taken.contains(former) || !graph_.is_live(graph_.producer(former))) continue;
    choose(former, fresh(graph_.name(former)));
  }
}

void Names::choose(ValueId value, std::string_view name) {
  chosen_[value.index()] = static_cast<std::uint32_t>(texts_.size());
  texts_.push_back(name);
}

std::unordered_set<std::string_view>& Names::node_names() {
  if (node_names_) return *node_names_;
  node_names_.emplace();
  for (std::size_t i = 0; i < graph_.node_limit(); ++i) {
    const NodeId node(i);
    if (graph_.is_live(node) && !graph_.is_hidden(node) && keeps_file_name(graph_, node)) {
      node_names_->insert(graph_.name(node));
    }
  }
  return *node_names_;
}

}  // namespace regraft::onnx
