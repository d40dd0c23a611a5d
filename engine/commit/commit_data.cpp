// The steps of a commit that concern nodes and data edges.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/commit/committer.h"

#include "engine/graph/search.h"

namespace regraft {

void Committer::detach_replaced_uses() {
  // Single edges go first, so that they win over a replacement of the whole value.
  edits().each<edit::ReplaceUse>(
      [this](const edit::ReplaceUse& edit) { detach(edit.use, edit.new_value); });

  edits().each<edit::ReplaceValue>([this](const edit::ReplaceValue& edit) {
    if (edit.old_value == edit.new_value) return;
    // Each step looks ahead, since detaching the first use changes where the ring ends.
    for (UseId use = graph_.uses(edit.old_value).front(); use;) {
      const UseId next = editor_.next(use);
      detach(use, edit.new_value);
      use = next;
    }
    const NodeId replaced = graph_.producer(edit.old_value);
    if (remover_.is_dead(replaced) ||
        (application_.is_replaceable(replaced) && remover_.is_unused(replaced))) {
      losers_.push_back(replaced);
      kept_.insert(graph_.producer(edit.new_value));
      changes_graph_ = true;
    }
  });
}

void Committer::detach(UseId use, ValueId new_value) {
  const ValueId old_value = graph_.value(use);
  if (!old_value || old_value == new_value) return;
  const NodeId producer = graph_.producer(old_value);
  const Dialect& dialect = internals_.dialect();
  // Taking this node out would only call for another like it.
  if (graph_.is_result(graph_.user(use)) && graph_.op(producer) == dialect.identity_op() &&
      graph_.operand(producer, 0) == new_value && !dialect.can_be_output(graph_, use, new_value)) {
    if (producer == application_.root()) removes_root_ = false;
    return;
  }
  journal_.detach(use);
  redirects_.push_back({use, stand_ins_.of(old_value, new_value)});
  losers_.push_back(producer);
  changes_graph_ = true;
}

void Committer::choose_removals() {
  const NodeId root = application_.root();
  edits().each<edit::Heir>([&](const edit::Heir& heir) { removes_root_ &= heir.node != root; });
  removes_root_ = removes_root_ && !graph_.is_parameter(root);
  if (removes_root_) removed_.insert(root);
  edits().each<edit::Erase>([this](const edit::Erase& erase) { removed_.insert(erase.node); });
  changes_graph_ |= !removed_.empty();
}

// `kept_` ends up with the drafts that stay, and the old nodes that they read.
void Committer::choose_drafts() {
  if (application_.drafts().empty()) return;
  for (const Redirect& redirect : redirects_) kept_.insert(graph_.producer(redirect.value));
  for (const auto& [source, target] : controls_) {
    kept_.insert(source);
    kept_.insert(target);
  }
  if (removes_root_) edits().each<edit::Heir>([this](edit::Heir heir) { kept_.insert(heir.node); });
  edits().each<edit::Keep>([this](edit::Keep keep) { kept_.insert(keep.node); });
  for (const NodeId draft : application_.drafts()) {
    if (graph_.region(draft) == application_.region() && graph_.has_side_effects(draft)) {
      kept_.insert(draft);
    }
  }

  edits().each<edit::Effect>([this](edit::Effect effect) { kept_.insert(effect.node); });

  for (const NodeId node : edited_) {
    for (const Call& call : application_.calls_of(node, graph_.attributes(node))) {
      if (application_.is_draft(call.region)) kept_.insert(graph_.result(call.region));
    }
  }

  std::multimap<NodeId, edit::Dependency> dependencies;
  edits().each<edit::Dependency>(
      [&](const edit::Dependency& edge) { dependencies.emplace(edge.draft, edge); });
  edits().each<edit::Order>([&](const edit::Order& order) {
    // An anchor is a draft's first dependency.
    const auto found = dependencies.lower_bound(order.after);
    if (found != dependencies.end() && found->first == order.after && found->second.is_anchor) {
      dependencies.erase(found);
    }
  });

  close_over(kept_, scratch_, [&](NodeId node, std::vector<NodeId>& needed) {
    if (!application_.is_draft(node)) return;
    changes_graph_ = true;
    for (const UseId use : graph_.operands(node)) {
      if (graph_.value(use)) needed.push_back(graph_.producer(graph_.value(use)));
    }
    for (auto [entry, end] = dependencies.equal_range(node); entry != end; ++entry) {
      needed.push_back(entry->second.source);
      controls_.emplace_back(entry->second.source, node);
    }
    append_new_graphs(node, needed);
  });
}

// A new graph stays whole or not at all, and its result node stands for it.
void Committer::append_new_graphs(NodeId draft, std::vector<NodeId>& needed) const {
  for (const Call& call : graph_.calls(draft)) {
    if (application_.is_draft(call.region)) needed.push_back(graph_.result(call.region));
  }
  const RegionId region = graph_.region(draft);
  if (!application_.is_draft(region)) return;
  needed.push_back(graph_.result(region));
  if (graph_.is_result(draft)) std::ranges::copy(graph_.nodes(region), std::back_inserter(needed));
}

void Committer::place_drafts() {
  const NodeId root = application_.root();
  const NodeId following = root && !graph_.is_result(root) ? editor_.next(root) : NodeId();
  for (const NodeId draft : application_.drafts()) {
    if (!kept_.contains(draft)) continue;
    if (graph_.region(draft) == application_.region()) {
      journal_.place(draft, following);
    } else {
      journal_.revive(draft);
    }
    for (const UseId use : graph_.operands(draft)) {
      if (!graph_.value(use)) continue;
      draft_operands_.push_back({use, graph_.value(use)});
      journal_.clear(use);
    }
  }
  for (const Redirect& operand : draft_operands_) attach(operand.use, operand.value);
}

void Committer::attach(UseId use, ValueId value) {
  order_.admit(graph_.producer(value), graph_.user(use));
  journal_.attach(use, value);
}

void Committer::attach_redirects() {
  for (const auto& [use, value] : redirects_) {
    const NodeId user = graph_.user(use);
    if (removed_.contains(user)) continue;
    const bool needs_own_name =
        graph_.is_result(user) && !internals_.dialect().can_be_output(graph_, use, value);
    attach(use, needs_own_name ? through_identity(use, value) : value);
    rewired_.push_back(user);
  }
}

ValueId Committer::through_identity(UseId result, ValueId value) {
  const Symbol identity = internals_.dialect().identity_op();
  if (identity.empty()) throw Skip(fmt::format("{} cannot be an output", graph_.label(value)));
  const RegionId region = graph_.region(graph_.user(result));
  const NodeId node = application_.build_in(region, {.op = identity, .operands = {value}});
  const NodeId root = application_.root();
  const bool beside_root = root && graph_.region(root) == region && !graph_.is_result(root);
  journal_.place(node,
                 beside_root && graph_.precedes(graph_.producer(value), root) ? root : NodeId());
  journal_.clear(graph_.operands(node)[0]);
  attach(graph_.operands(node)[0], value);
  return graph_.output(node);
}

void Committer::check_removals_are_unused() {
  for (const NodeId node : removed_) {
    for (const ValueId value : graph_.outputs(node)) {
      for (UseId use = graph_.uses(value).front(); use;) {
        const UseId next = editor_.next(use);
        const NodeId user = graph_.user(use);
        if (graph_.is_implicit_result(user)) {
          journal_.detach(use);
          rewired_.push_back(user);
        } else if (application_.is_draft(user) && node == application_.root() && removes_root_) {
          throw Skip(fmt::format(
              "would close a cycle through {}: `rewrite` removes it, but a new node uses it",
              graph_.label(node)));
        } else if (!removed_.contains(graph_.ancestor_in(graph_.region(node), user))) {
          throw Skip(
              fmt::format("{} is still used by {}", graph_.label(value), graph_.label(user)));
        }
        use = next;
      }
    }
  }
}

}  // namespace regraft
