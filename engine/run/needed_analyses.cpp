#include "engine/run/needed_analyses.h"

#include <unordered_set>

#include "regraft/detail/binding.h"

namespace regraft {
namespace {

void append_expressions(std::span<const Clause> clauses, std::vector<const Expr*>& exprs) {
  for (const Clause& clause : clauses) {
    for (const Expr& operand : clause.operands) exprs.push_back(&operand);
    append_expressions(clause.body, exprs);
    append_expressions(clause.otherwise, exprs);
  }
}

}  // namespace

std::vector<detail::AnalysisKey> needed_analyses(std::span<const Rule* const> rules) {
  std::vector<const Expr*> pending;
  for (const Rule* const rule : rules) append_expressions(rule->clauses, pending);
  std::unordered_set<const void*> seen;
  std::vector<detail::AnalysisKey> analyses;
  while (!pending.empty()) {
    const Expr& expr = *pending.back();
    pending.pop_back();
    for (const Expr& operand : expr.operands) pending.push_back(&operand);
    if (expr.function != nullptr && seen.insert(expr.function).second) {
      pending.push_back(&expr.function->body);
    }
    if (expr.builtin != nullptr && seen.insert(expr.builtin).second) {
      analyses.insert(analyses.end(), expr.builtin->analyses.begin(), expr.builtin->analyses.end());
    }
  }
  return analyses;
}

}  // namespace regraft
