#include "engine/run/interpreter.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/dialect.h"
#include "engine/graph/op_meaning.h"
#include "engine/match/join.h"
#include "engine/match/mismatch.h"

namespace regraft {
namespace {

bool names_its_root(const Pattern& pattern, const Bindings& bindings) {
  return pattern.kind == Pattern::Kind::As &&
         (bindings.is_bound(pattern.slot) || names_its_root(pattern.parts[0], bindings));
}

}  // namespace

Interpreter::Interpreter(Application& application)
    : application_(application),
      evaluator_({.session = &application, .rewriter = &application}),
      matcher_(application.graph(), bindings_, evaluator_, application.matched_nodes()),
      index_(application.graph()) {}

void Interpreter::record_misses(MissRecorder* recorder) {
  recorder_ = recorder;
  matcher_.record_misses(recorder);
}

void Interpreter::begin_frame(std::size_t slot_count) {
  bindings_.reset(slot_count);
  evaluator_.use_frame(bindings_.frame());
  evaluator_.renew_budget();
}

bool Interpreter::attempt(const Rule& rule, NodeId root, Callback<bool()> accept) {
  rule_ = &rule;
  accept_ = &accept;
  skip_reason_.clear();
  begin_frame(rule.slot_names.size());
  application_.begin(root);
  application_.roots().push_back(root);
  const Graph& graph = application_.graph();
  const Dialect& dialect = GraphInternals(graph).dialect();
  const bool is_shipped = rule.span.file != nullptr && rule.span.file->is_shipped;
  current_ = 0;
  if (is_shipped && dialect.is_beyond_table(graph.op(root))) {
    note_skip(Skip("the op's operator set is newer than the shipped rules"));
    return false;
  }
  try {
    const bool applied = at_place(rule.clauses[0].span, [&] {
      return matcher_.match_root(rule.clauses[0].pattern, root, [&] { return continue_from(1); });
    });
    if (const Symbol op = matcher_.take_doubted_op(); !applied && !op.empty()) {
      note_skip(Skip(describe_doubt(graph, op)));
    }
    return applied;
  } catch (const Error& error) {
    const bool is_skip =
        is_shipped && dialect.tolerates_malformed_nodes() && !application_.is_past_limit();
    application_.abandon();
    if (is_skip) {
      note_skip(Skip(error.what()));
      return false;
    }
    throw SourceError(
        fmt::format("{}\nin rule {}, at node {}", error.what(), rule.name, graph.label(root)));
  } catch (...) {
    application_.abandon();
    throw;
  }
}

bool Interpreter::continue_from(std::size_t index) {
  const std::vector<Clause>& clauses = rule_->clauses;
  const Application::Mark edits = application_.mark();
  const std::size_t trail = bindings_.mark();
  try {
    bool passes = true;
    for (; passes && index < clauses.size() && clauses[index].kind != Clause::Kind::Match;
         ++index) {
      current_ = index;
      passes = execute(clauses[index]);
    }
    if (passes && index < clauses.size()) {
      if (match_further(index)) return true;
    } else if (passes) {
      current_ = clauses.size() - 1;
      if (at_place(clauses.back().span, *accept_)) return true;
    }
  } catch (const Skip& skip) {
    note_skip(skip);
  }
  bindings_.undo(trail);
  application_.backtrack(edits);
  return false;
}

bool Interpreter::match_further(std::size_t index) {
  const Clause& clause = rule_->clauses[index];
  std::vector<NodeId>& roots = application_.roots();
  // A search is for another node, but a name that is bound may stand for a root.
  const bool is_named = names_its_root(clause.pattern, bindings_);
  const auto try_at = [&](NodeId node) {
    const bool is_new = std::ranges::count(roots, node) == 0;
    if (!(is_new || is_named) || application_.is_draft(node)) return false;
    if (is_new) roots.push_back(node);
    if (matcher_.match_root(clause.pattern, node, [&] { return continue_from(index + 1); })) {
      return true;
    }
    if (is_new) roots.pop_back();
    return false;
  };
  if (visit_join_candidates(application_, bindings_, clause.pattern, index_, try_at)) return true;
  if (recorder_ != nullptr) {
    current_ = index;
    recorder_->offer(progress(), [&] {
      return Miss{clause.pattern.span, application_.root(), "no other node matches this"};
    });
  }
  return false;
}

void Interpreter::note_skip(const Skip& skip) {
  if (skip_reason_.empty()) skip_reason_ = skip.what();
  if (recorder_ == nullptr) return;
  recorder_->offer(progress() + 1, [&] {
    return Miss{rule_->clauses[current_].span, application_.root(), skip.what()};
  });
}

std::size_t Interpreter::progress() const { return matcher_.progress() + current_; }

}  // namespace regraft
