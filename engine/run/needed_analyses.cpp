#include "engine/run/needed_analyses.h"

#include <algorithm>
#include <unordered_set>

#include "engine/graph/search.h"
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

void append_parts(const Expr* expr, std::vector<const Expr*>& parts) {
  for (const Expr& operand : expr->operands) parts.push_back(&operand);
  if (expr->function != nullptr) parts.push_back(&expr->function->body);
}

/// Each once, in the order in which they are met.
std::vector<const detail::Builtin*> builtins_called_by(std::span<const Rule* const> rules) {
  std::vector<const Expr*> roots;
  for (const Rule* const rule : rules) append_expressions(rule->clauses, roots);
  std::unordered_set<const detail::Builtin*> seen;
  std::vector<const detail::Builtin*> builtins;
  const auto gather = at_event<boost::on_discover_vertex>([&](const Expr* expr) {
    if (expr->builtin != nullptr && seen.insert(expr->builtin).second)
      builtins.push_back(expr->builtin);
  });
  SparseColors<const Expr*> colors;
  std::vector<const Expr*> scratch;
  for (const Expr* const root : roots) {
    visit_from(unfolding(append_parts, scratch), root, boost::make_assoc_property_map(colors),
               gather);
  }
  return builtins;
}

}  // namespace

std::vector<detail::AnalysisKey> needed_analyses(std::span<const Rule* const> rules) {
  std::vector<detail::AnalysisKey> analyses;
  for (const detail::Builtin* const builtin : builtins_called_by(rules)) {
    analyses.insert(analyses.end(), builtin->analyses.begin(), builtin->analyses.end());
  }
  return analyses;
}

bool may_inline(std::span<const Rule* const> rules) {
  return std::ranges::count(builtins_called_by(rules), "inline", &detail::Builtin::name) > 0;
}

}  // namespace regraft
