// A rule is shadowed if an earlier one matches whatever it matches, asks nothing that it does not
// ask too, and always removes the root. The test is sound but not complete.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "dsl/check/warnings.h"

namespace regraft::dsl {
namespace {

bool is_operand(const Pattern& part) {
  return part.kind != Pattern::Kind::Keyword && part.kind != Pattern::Kind::KeywordRest;
}

std::span<const Pattern> operands_of(const Pattern& op) {
  return {op.parts.begin(), std::ranges::find_if_not(op.parts, is_operand)};
}

bool is_variable_length(const Pattern& pattern) {
  return pattern.kind == Pattern::Kind::Run || pattern.kind == Pattern::Kind::Optional;
}

/// The variable that holds what the pattern matches, if there is one.
std::optional<Slot> name_of(const Pattern& pattern) {
  if (pattern.kind == Pattern::Kind::Bind || pattern.kind == Pattern::Kind::As) return pattern.slot;
  return std::nullopt;
}

/// Compares a `wide` rule with a `narrow` one, pairing their variables as it goes.
class Comparison {
 public:
  bool shadows(const Rule& wide, const Rule& narrow) {
    if (!covers(wide.clauses[0].pattern, narrow.clauses[0].pattern)) return false;
    bool removes_root = false;
    for (const Clause& clause : std::span(wide.clauses).subspan(1)) {
      if (clause.kind == Clause::Kind::Rewrite) {
        removes_root = true;
      } else if (clause.kind == Clause::Kind::Let) {
        forget(clause.target);
      } else if (clause.kind != Clause::Kind::Where || !is_asked(clause.operands[0], narrow)) {
        return false;
      }
    }
    return removes_root;
  }

 private:
  /// Whether `wide` matches all that `narrow` does.
  bool covers(const Pattern& wide, const Pattern& narrow) {
    using enum Pattern::Kind;
    if (wide.kind == Optional) {
      return covers(wide.parts[0], narrow.kind == Optional ? narrow.parts[0] : narrow);
    }
    if (is_variable_length(narrow) && narrow.kind != wide.kind) return false;
    if (wide.kind == Any) return true;
    if (wide.kind == Bind) return pair(wide.slot, narrow);
    if (wide.kind == As) return pair(wide.slot, narrow) && covers(wide.parts[0], narrow);
    if (narrow.kind == As) return covers(wide, narrow.parts[0]);
    if (narrow.kind == Alternatives) return covers_each(wide, narrow);
    if (wide.kind == Alternatives) {
      return std::ranges::any_of(wide.parts, [&](const Pattern& part) {
        Comparison attempt = *this;
        if (!attempt.covers(part, narrow)) return false;
        *this = std::move(attempt);
        return true;
      });
    }
    if (wide.kind != narrow.kind) return false;
    if (wide.kind == Op) return covers_op(wide, narrow);
    return wide.value == narrow.value && wide.tolerance >= narrow.tolerance &&
           covers_all(wide.parts, narrow.parts);
  }

  bool covers_all(std::span<const Pattern> wide, std::span<const Pattern> narrow) {
    return std::ranges::equal(wide, narrow,
                              [this](const Pattern& a, const Pattern& b) { return covers(a, b); });
  }

  bool covers_each(const Pattern& wide, const Pattern& alternatives) {
    // With no parts it stands for None, which only its like matches.
    if (alternatives.parts.empty()) return wide.kind == alternatives.kind;
    const Comparison before = *this;
    for (const Pattern& part : alternatives.parts) {
      Comparison attempt = before;
      if (!attempt.covers(wide, part)) return false;
      for (const auto& entry : attempt.pairs_) pairs_.try_emplace(entry.first);
    }
    return true;
  }

  bool covers_op(const Pattern& wide, const Pattern& narrow) {
    if (!wide.name.empty() && wide.name != narrow.name) return false;
    if (!covers_operands(operands_of(wide), operands_of(narrow))) return false;
    return std::ranges::all_of(wide.parts, [&](const Pattern& wanted) {
      if (wanted.kind != Pattern::Kind::Keyword) return true;
      return std::ranges::any_of(narrow.parts, [&](const Pattern& given) {
        return given.kind == wanted.kind && given.name == wanted.name &&
               given.property == wanted.property && covers(wanted.parts[0], given.parts[0]);
      });
    });
  }

  bool covers_operands(std::span<const Pattern> wide, std::span<const Pattern> narrow) {
    while (wide.size() > narrow.size() && wide.back().kind == Pattern::Kind::Optional) {
      wide = wide.first(wide.size() - 1);
    }
    if (wide.empty() || wide.back().kind != Pattern::Kind::Run) return covers_all(wide, narrow);
    const std::size_t fixed = wide.size() - 1;
    const Pattern unnamed;
    const bool run_for_run = narrow.size() == wide.size() && narrow.back().kind == wide.back().kind;
    return narrow.size() >= fixed && covers_all(wide.first(fixed), narrow.first(fixed)) &&
           covers(wide.back().parts[0], run_for_run ? narrow.back().parts[0] : unnamed);
  }

  /// A name that the wide rule uses twice must meet one name of the narrow rule both times.
  bool pair(Slot wide, const Pattern& narrow) {
    const auto [entry, added] = pairs_.try_emplace(wide, name_of(narrow));
    return added || (entry->second && entry->second == name_of(narrow));
  }

  void forget(const Target& target) {
    if (target.parts.empty()) pairs_.erase(target.slot);
    for (const Target& part : target.parts) forget(part);
  }

  bool is_asked(const Expr& condition, const Rule& narrow) const {
    if (condition.kind == Expr::Kind::And) {
      return std::ranges::all_of(condition.operands,
                                 [&](const Expr& part) { return is_asked(part, narrow); });
    }
    for (const Clause& clause : narrow.clauses) {
      if (clause.kind == Clause::Kind::Let) break;  // It may change what a name means.
      if (clause.kind == Clause::Kind::Where && follows(condition, clause.operands[0])) return true;
    }
    return false;
  }

  bool follows(const Expr& wide, const Expr& narrow) const {
    if (narrow.kind != Expr::Kind::And) return same(wide, narrow);
    return std::ranges::any_of(narrow.operands,
                               [&](const Expr& part) { return follows(wide, part); });
  }

  bool same(const Expr& wide, const Expr& narrow) const {
    if (wide.kind != narrow.kind) return false;
    if (wide.kind == Expr::Kind::Variable) {
      const auto paired = pairs_.find(wide.slot);
      return paired != pairs_.end() && paired->second == narrow.slot;
    }
    // A call without arguments, such as exclusive(), may depend on the match itself.
    if (wide.builtin != nullptr && wide.operands.empty()) return false;
    return wide.value == narrow.value && wide.name == narrow.name &&
           wide.property == narrow.property && wide.operators == narrow.operators &&
           wide.function == narrow.function && wide.builtin == narrow.builtin &&
           std::ranges::equal(wide.operands, narrow.operands,
                              [this](const Expr& a, const Expr& b) { return same(a, b); });
  }

  /// For each variable of the wide rule, the narrow rule's name for the same thing, if it has one.
  std::unordered_map<Slot, std::optional<Slot>> pairs_;
};

/// Finds the rules that are shadowed at every place where a pass lists them.
class ShadowFinder {
 public:
  explicit ShadowFinder(std::span<const Rule* const> rules) : rules_(rules.begin(), rules.end()) {}

  void visit(const Strategy& strategy) {
    if (strategy.rule != nullptr) shadows_[strategy.rule] = nullptr;
    std::vector<const Rule*> earlier;
    for (const Strategy& step : strategy.steps) {
      // In a sequence, later steps may make new nodes for a rule to match.
      if (step.rule == nullptr || strategy.kind == Strategy::Kind::Sequence) {
        earlier.clear();
        visit(step);
      } else if (rules_.contains(step.rule)) {
        note(*step.rule, earlier);
        earlier.push_back(step.rule);
      }
    }
  }

  const Rule* shadow_of(const Rule* rule) const {
    const auto found = shadows_.find(rule);
    return found == shadows_.end() ? nullptr : found->second;
  }

 private:
  void note(const Rule& rule, const std::vector<const Rule*>& earlier) {
    // Every pair is compared, so a generated file of very many rules is checked only in part.
    constexpr std::size_t kMostCompared = 1000;
    const auto candidates = std::span(earlier).first(std::min(earlier.size(), kMostCompared));
    const auto shadow = std::ranges::find_if(candidates, [&](const Rule* other) {
      return other != &rule && Comparison().shadows(*other, rule);
    });
    if (shadow == candidates.end()) {
      shadows_[&rule] = nullptr;
    } else {
      shadows_.try_emplace(&rule, *shadow);
    }
  }

  std::unordered_set<const Rule*> rules_;
  /// Null for a rule that gets its turn somewhere.
  std::unordered_map<const Rule*, const Rule*> shadows_;
};

}  // namespace

void warn_of_shadowed_rules(const Context& context, const Program& program,
                            std::span<const Rule* const> rules) {
  ShadowFinder finder(rules);
  finder.visit(program.main);
  for (const NamedStrategy& pass : program.passes) finder.visit(pass.strategy);
  for (const Rule* rule : rules) {
    const Rule* shadow = finder.shadow_of(rule);
    if (shadow == nullptr) continue;
    context.diagnostics().warning(
        rule->clauses[0].pattern.span,
        fmt::format("rule '{}' is shadowed: '{}' comes first and rewrites all that it matches",
                    rule->name, shadow->name),
        shadow->clauses[0].pattern.span, "move that rule down, or narrow it");
  }
}

}  // namespace regraft::dsl
