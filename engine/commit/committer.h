#pragma once

#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/apply/application.h"
#include "engine/commit/buffer_keeper.h"
#include "engine/commit/control_keeper.h"
#include "engine/commit/journal.h"
#include "engine/commit/order_keeper.h"
#include "engine/graph/id_set.h"
#include "engine/graph/remover.h"

namespace regraft {

/// Carries out an application's edits, all or none.
///
/// Every edge that will change is first taken away, and the new ones are then added one at a time,
/// so that the graph is acyclic and in order at each step. Until the last check has passed, all of
/// it goes through a journal. A *plain* application, whose form rules all that out, goes without.
class Committer {
 public:
  Committer(Graph& graph, Application& application);

  /// False if the edits change nothing. Unless it gives true, and also if it throws `Skip`, the
  /// graph is as it was and the application can go on. After any other exception the graph is
  /// sound, with all of the edits or none.
  bool commit();
  /// What `commit` would give or throw; the graph stays as it was.
  bool rehearse();
  bool is_plain() const { return static_cast<bool>(plain_replacement().old_value); }
  /// Call it when nothing may still read the constants that commits have removed.
  void drop_removed_tensors() { remover_.drop_tensors(); }

  /// After a commit, the nodes that are new or changed, and those that lost a use and live on.
  const NodeSet& touched() const { return touched_; }
  const std::vector<NodeId>& released() const { return survivors_; }
  /// Whether the last application was plain. Committed either way, it leaves the old nodes in
  /// order.
  bool was_plain() const { return was_plain_; }

 private:
  using ControlEdge = std::pair<NodeId, NodeId>;
  struct Redirect {
    UseId use;
    ValueId value;
  };

  const edit::Log& edits() const { return application_.edits(); }
  [[gnu::noinline]] bool commit_in_stages();
  bool stage();
  bool stage_or_undo();
  void finish();
  void update_analyses();

  // commit_plain.cpp
  static bool has_only_data_edges(const Dialect& dialect);
  /// The application's one replacement; its values are absent unless the application is plain.
  edit::ReplaceValue plain_replacement() const;
  bool is_plain(edit::ReplaceValue replacement) const;
  bool is_replaceable(Symbol op) const;
  bool stands_before(NodeId node, NodeId other) const;
  bool are_drafts_plain(NodeId heir) const;
  bool commit_plain(edit::ReplaceValue replacement);

  // commit_data.cpp
  void detach_replaced_uses();
  void detach(UseId use, ValueId new_value);
  void choose_removals();
  void choose_drafts();
  void append_new_graphs(NodeId draft, std::vector<NodeId>& needed) const;
  void place_drafts();
  void attach(UseId use, ValueId value);
  void attach_redirects();
  ValueId through_identity(UseId result, ValueId value);
  void check_removals_are_unused();

  // commit_control.cpp
  void plan_control_edges();
  void hand_down_control_edges();
  std::vector<NodeId> last_nodes() const;
  NodeId one_for(const std::vector<NodeId>& nodes);
  void remove_control(ControlId edge);
  void add_control_edges();

  // commit_effects.cpp
  void choose_replaced_effects();

  // commit_properties.cpp
  void stage_attributes();
  void hand_down_types();
  void hand_down_attributes();
  void inherit(NodeId node, NodeId replaced, Succession succession);
  bool has_other_users(NodeId heir) const;
  void verify_nodes() const;
  bool changes_labels() const;
  void finish_properties();

  const Graph& graph_;
  Application& application_;
  GraphEditor editor_;
  GraphInternals internals_;
  Journal journal_;
  OrderKeeper order_;
  Remover remover_;
  Lineage lineage_;
  StandIns stand_ins_;
  /// The attributes that the rule has set or declined, and so are not handed down.
  std::unordered_multimap<NodeId, Symbol> spoken_for_;
  BufferKeeper buffer_keeper_;
  ControlKeeper control_keeper_;
  bool has_only_data_edges_ = has_only_data_edges(internals_.dialect());
  /// By op, once asked.
  mutable std::vector<std::optional<bool>> replaceable_;

  // The plan. These are members only so that their memory is reused.
  /// The new and the edited nodes that have calls.
  std::vector<NodeId> new_callers_;
  bool was_plain_ = false;
  bool changes_graph_ = false;
  bool removes_root_ = false;
  std::vector<Redirect> redirects_;
  std::vector<Redirect> draft_operands_;
  std::vector<ControlEdge> controls_;
  NodeSet removed_;
  NodeSet replaced_effects_;
  NodeSet kept_;
  NodeSet touched_;
  std::vector<NodeId> rewired_;
  std::vector<NodeId> edited_;
  std::vector<NodeId> losers_;
  std::vector<NodeId> survivors_;
  std::vector<NodeId> scratch_;
};

}  // namespace regraft
