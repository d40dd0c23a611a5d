#pragma once

#include <string>

#include "engine/apply/application.h"
#include "engine/match/matcher.h"
#include "engine/match/node_index.h"

namespace regraft {

/// Runs the clauses of rules, backtracking into the patterns until an application is accepted.
class Interpreter {
 public:
  explicit Interpreter(Application& application);

  /// Calls `accept` for each way through the clauses, with the edits logged in the application,
  /// until it gives true. It may throw `Skip`.
  bool attempt(const Rule& rule, NodeId root, Callback<bool()> accept);
  /// Why the last attempt was first skipped; empty if it never was.
  const std::string& skip_reason() const { return skip_reason_; }

  /// Call it after each commit, with the nodes that it touched.
  void note_changes(const NodeSet& nodes) { index_.note_changes(nodes); }

  /// Runs the `let` clauses of a test, in slots of their own.
  void begin_frame(std::size_t slot_count);
  /// False if a `where` does not pass.
  bool execute(std::span<const Clause> clauses);

  /// Null turns recording off.
  void record_misses(MissRecorder* recorder);
  Bindings& bindings() { return bindings_; }
  Evaluator& evaluator() { return evaluator_; }

 private:
  bool continue_from(std::size_t index);
  bool match_further(std::size_t index);
  void note_skip(const Skip& skip);
  std::size_t progress() const;

  // clauses.cpp
  bool execute(const Clause& clause);
  bool check(const Expr& condition);
  bool loop(const Clause& clause);
  void bind(const Target& target, const Datum& value);
  void perform(const Clause& clause);
  /// Throws `Skip` if the expression is unknown.
  Datum known(const Expr& expr);

  Application& application_;
  Bindings bindings_;
  Evaluator evaluator_;
  Matcher matcher_;
  NodeIndex index_;
  MissRecorder* recorder_ = nullptr;

  const Rule* rule_ = nullptr;
  const Callback<bool()>* accept_ = nullptr;
  /// The clause of the rule itself that is running; its last one while the edits are tried.
  std::size_t current_ = 0;
  std::string skip_reason_;
};

}  // namespace regraft
