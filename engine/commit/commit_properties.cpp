// The steps of a commit that change nodes in place.

#include <fmt/core.h>

#include <algorithm>

#include "engine/commit/committer.h"
#include "engine/commit/lasting_type.h"
#include "engine/commit/safety.h"

namespace regraft {
namespace {

std::vector<RegionId> nested_regions(const Graph& graph, std::span<const Call> calls) {
  std::vector<RegionId> regions;
  for (const Call& call : calls) {
    if (graph.owner(call.region)) regions.push_back(call.region);
  }
  std::ranges::sort(regions);
  return regions;
}

}  // namespace

void Committer::stage_attributes() {
  // A node's types are compared after all of its edits, which may make sense only together.
  std::vector<std::vector<Type>> inferred_before;
  touched_.clear();
  edits().each<edit::SetAttribute>([&](const edit::SetAttribute& edit) {
    const Datum* const present = find(graph_.attributes(edit.node), edit.name);
    if (present != nullptr ? *present == edit.value : edit.value.is_none()) return;
    if (touched_.insert(edit.node)) {
      for (const ValueId output : graph_.outputs(edit.node)) graph_.type(output);
      inferred_before.push_back(internals_.infer_types(edit.node));
    }
    Attributes attributes = graph_.attributes(edit.node);
    assign(attributes, edit.name, edit.value);
    std::erase_if(attributes, [](const Attribute& entry) { return entry.value.is_none(); });
    if (nested_regions(graph_, application_.calls_of(edit.node, attributes)) !=
        nested_regions(graph_, graph_.calls(edit.node))) {
      throw Error("a subgraph cannot be set in place; build a new node with it");
    }
    journal_.set_attributes(edit.node, std::move(attributes));
  });

  for (std::size_t i = 0; i < touched_.size(); ++i) {
    const NodeId node = touched_[i];
    edited_.push_back(node);
    changes_graph_ |= !application_.is_draft(node);
    const std::vector<Type> inferred = internals_.infer_types(node);
    if (inferred == inferred_before[i]) continue;
    for (std::size_t k = 0; k < inferred.size() && graph_.output(node, k); ++k) {
      check_same_type(graph_, graph_.output(node, k), inferred[k]);
    }
  }
}

// What was known of a value holds for a new one that stands in for it.
void Committer::hand_down_types() {
  edits().each<edit::ReplaceValue>([this](const edit::ReplaceValue& edit) {
    if (application_.is_draft(graph_.producer(edit.new_value)) &&
        graph_.type(edit.new_value).is_unknown() && !graph_.type(edit.old_value).is_unknown()) {
      journal_.declare_type(edit.new_value, lasting_type(graph_, edit.old_value));
    }
  });
}

void Committer::hand_down_attributes() {
  if (!internals_.dialect().has_inherited_attributes()) return;
  if (!spoken_for_.empty()) spoken_for_ = {};
  edits().each<edit::Decline>(
      [this](const edit::Decline& edit) { spoken_for_.emplace(edit.draft, edit.name); });
  edits().each<edit::SetAttribute>(
      [this](const edit::SetAttribute& edit) { spoken_for_.emplace(edit.node, edit.name); });
  bool replaces_root = false;
  edits().each<edit::ReplaceValue>([&](const edit::ReplaceValue& edit) {
    const NodeId heir = graph_.producer(stand_ins_.of(edit.old_value, edit.new_value));
    const NodeId replaced = graph_.producer(edit.old_value);
    if (heir == replaced || !graph_.is_live(heir)) return;
    replaces_root |= replaced == application_.root();
    inherit(heir, replaced,
            application_.is_draft(heir) ? Succession::NewHeir : Succession::OldHeir);
  });
  if (!replaces_root) return;
  for (const NodeId draft : application_.drafts()) {
    if (graph_.is_live(draft)) inherit(draft, application_.root(), Succession::NewHelper);
  }
}

void Committer::inherit(NodeId node, NodeId replaced, Succession succession) {
  Attributes gifts = internals_.dialect().inherited_attributes(graph_, node, replaced, succession);
  for (auto [entry, end] = spoken_for_.equal_range(node); entry != end; ++entry) {
    std::erase_if(gifts,
                  [name = entry->second](const Attribute& gift) { return gift.name == name; });
  }
  if (gifts.empty()) return;
  if (succession == Succession::OldHeir) {
    if (has_other_users(node)) {
      throw Skip(fmt::format("{} has other users, so it cannot take the {} of {}",
                             graph_.label(node), gifts.front().name.str(), graph_.label(replaced)));
    }
    edited_.push_back(node);
  }
  Attributes attributes = graph_.attributes(node);
  for (Attribute& gift : gifts) assign(attributes, gift.name, std::move(gift.value));
  std::erase_if(attributes, [](const Attribute& entry) { return entry.value.is_none(); });
  journal_.set_attributes(node, std::move(attributes));
}

bool Committer::has_other_users(NodeId heir) const {
  // Its caller is one.
  if (graph_.is_parameter(heir)) return true;
  std::size_t outside = 0;
  for (const ValueId value : graph_.outputs(heir)) {
    for (const UseId use : graph_.uses(value)) {
      if (std::ranges::count(application_.matched(), graph_.user(use)) > 0) continue;
      if (++outside > redirects_.size()) return true;
    }
  }
  return false;
}

void Committer::verify_nodes() const {
  edits().each<edit::SetName>([&](const edit::SetName& edit) {
    if (!graph_.is_hidden(edit.node) || application_.is_draft(edit.node)) return;
    throw Error(fmt::format("{} is not an op, and has no @name to set{}", graph_.label(edit.node),
                            graph_.is_parameter(edit.node) ? "; --rename renames an input" : ""));
  });
  const Dialect& dialect = internals_.dialect();
  for (const NodeId draft : application_.drafts()) {
    if (graph_.is_live(draft) && !graph_.is_hidden(draft)) dialect.verify(graph_, draft);
  }
  for (const NodeId node : edited_) {
    if (!application_.is_draft(node) && !removed_.contains(node)) dialect.verify(graph_, node);
  }
}

bool Committer::changes_labels() const {
  bool changes = false;
  edits().each<edit::SetDevice>([&](const edit::SetDevice& edit) {
    changes |= graph_.is_live(edit.node) && graph_.device(edit.node) != edit.device;
  });
  edits().each<edit::SetName>([&](const edit::SetName& edit) {
    changes |= graph_.is_live(edit.node) && graph_.name(edit.node) != edit.name.as_string();
  });
  return changes;
}

void Committer::finish_properties() {
  for (const NodeId node : edited_) {
    editor_.set_calls(node, application_.calls_of(node, graph_.attributes(node)));
    editor_.register_calls(node);
    editor_.forget_inferred_types(node);
  }
  edits().each<edit::SetDevice>([this](const edit::SetDevice& edit) {
    if (graph_.device(edit.node) == edit.device) return;
    editor_.set_device(edit.node, edit.device);
    edited_.push_back(edit.node);
  });
  edits().each<edit::SetName>([this](const edit::SetName& edit) {
    if (graph_.name(edit.node) == edit.name.as_string()) return;
    editor_.set_name(edit.node, editor_.store(edit.name.as_string()));
    edited_.push_back(edit.node);
  });
  for (const NodeId node : edited_) {
    editor_.mark_edited(node);
    touched_.insert(node);
  }
}

}  // namespace regraft
