// The short way to commit the commonest application: one value gives way to another that is
// computed from what stands before it, in a graph that has only data edges. That can close no cycle
// and needs nothing kept, so once the types and the new nodes have passed, the edits need no
// journal.

#include <algorithm>

#include "engine/commit/committer.h"
#include "engine/commit/safety.h"
#include "engine/graph/op_table.h"

namespace regraft {
namespace {

/// Finding that each is read is quadratic.
constexpr std::size_t kMostPlainDrafts = 16;

bool reads(const Graph& graph, NodeId user, NodeId source) {
  return std::ranges::any_of(graph.operands(user), [&](UseId use) {
    return graph.value(use) && graph.producer(graph.value(use)) == source;
  });
}

[[gnu::noinline]] bool is_replaceable_in_any_version(const OpTable& ops, Symbol op) {
  return std::ranges::any_of(ops.versions(op), [](const OpInfo& version) {
    return version.find_fact(Symbol("replaceable")) != nullptr;
  });
}

}  // namespace

bool Committer::has_only_data_edges(const Dialect& dialect) {
  return !dialect.has_control_edges() && !dialect.has_flow() &&
         dialect.buffers() == Buffers::Hidden && !dialect.has_inherited_attributes();
}

edit::ReplaceValue Committer::plain_replacement() const {
  if (!has_only_data_edges_ ||
      !edits().has_only<edit::Rewrite, edit::Heir, edit::ReplaceValue, edit::Decline>()) {
    return {};
  }
  std::size_t count = 0;
  edit::ReplaceValue replacement;
  edits().each<edit::ReplaceValue>([&](edit::ReplaceValue edit) {
    replacement = edit;
    ++count;
  });
  return count == 1 && is_plain(replacement) ? replacement : edit::ReplaceValue();
}

bool Committer::is_plain(edit::ReplaceValue replacement) const {
  const NodeId root = application_.root();
  const NodeId replaced = graph_.producer(replacement.old_value);
  const NodeId heir = graph_.producer(replacement.new_value);
  if (!root || graph_.is_hidden(replaced) || graph_.uses(replacement.old_value).empty())
    return false;
  if (edits().has<edit::Rewrite>()) {
    NodeId named_heir;
    edits().each<edit::Heir>([&](edit::Heir edit) { named_heir = edit.node; });
    if (replaced != root || named_heir != heir || graph_.outputs(root).size() != 1) return false;
  }
  const bool is_in_order = application_.drafts().empty()
                               ? stands_before(heir, replaced)
                               : replaced == root && are_drafts_plain(heir);
  if (!is_in_order) return false;
  // An output has a name to keep.
  for (const UseId use : graph_.uses(replacement.old_value)) {
    if (graph_.is_result(graph_.user(use))) return false;
  }
  // A node that goes in spite of its effects takes more thought.
  const auto may_be_replaceable = [this](NodeId node) { return is_replaceable(graph_.op(node)); };
  return std::ranges::none_of(application_.matched(), may_be_replaceable) &&
         !may_be_replaceable(root) && !may_be_replaceable(replaced);
}

bool Committer::is_replaceable(Symbol op) const {
  if (op.id() >= replaceable_.size()) replaceable_.resize(op.id() + 1);
  std::optional<bool>& verdict = replaceable_[op.id()];
  if (!verdict) verdict = is_replaceable_in_any_version(internals_.ops(), op);
  return *verdict;
}

bool Committer::stands_before(NodeId node, NodeId other) const {
  return graph_.region(node) == graph_.region(other) && graph_.precedes(node, other);
}

/// Whether the drafts all lead to `heir`, and can stand after the root in the order that they have.
bool Committer::are_drafts_plain(NodeId heir) const {
  const IdRange<NodeId> drafts = application_.drafts();
  if (drafts.size() > kMostPlainDrafts || heir != drafts[drafts.size() - 1]) return false;
  for (const NodeId draft : drafts) {
    if (graph_.region(draft) != application_.region() || internals_.may_have_calls(draft)) {
      return false;
    }
    for (const UseId use : graph_.operands(draft)) {
      if (!graph_.value(use)) continue;
      const NodeId source = graph_.producer(graph_.value(use));
      if (application_.is_draft(source) ? source >= draft
                                        : !stands_before(source, application_.root())) {
        return false;
      }
    }
    const IdRange<NodeId> later(draft.index() + 1, heir.index() - draft.index());
    const auto reads_draft = [&](NodeId user) { return reads(graph_, user, draft); };
    if (draft != heir && std::ranges::none_of(later, reads_draft)) return false;
  }
  return true;
}

[[gnu::flatten]] bool Committer::commit_plain(edit::ReplaceValue replacement) {
  const auto [old_value, new_value] = replacement;
  const NodeId replaced = graph_.producer(old_value);
  const Type type = graph_.type(new_value);
  // Then the old value has a type to hand down.
  if (type.is_unknown() && !application_.drafts().empty()) return commit_in_stages();
  check_same_type(graph_, old_value, type);
  for (const NodeId draft : application_.drafts()) {
    if (!graph_.is_hidden(draft)) internals_.dialect().verify(graph_, draft);
  }

  touched_.clear();
  const NodeId following = application_.drafts().empty() ? NodeId() : editor_.next(replaced);
  for (const NodeId draft : application_.drafts()) {
    editor_.place(draft, following);
    touched_.insert(draft);
  }
  while (const UseId use = graph_.uses(old_value).front()) {
    editor_.rewire(use, new_value);
    touched_.insert(graph_.user(use));
  }
  application_.close();
  editor_.advance_revision();
  if (edits().has<edit::Rewrite>()) {
    remover_.remove(replaced);
  } else {
    remover_.release(replaced);
  }
  survivors_.clear();
  remover_.collect(survivors_);
  return true;
}

}  // namespace regraft
