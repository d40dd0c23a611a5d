// `match Gemm(a, b) rewrite MatMul(a, b)` is wrong whenever `transB` is set. This finds such rules:
// a matched node goes, and the rule has neither named an attribute of it nor passed the node on.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "dsl/check/warnings.h"
#include "engine/graph/op_table.h"
#include "regraft/detail/binding.h"

namespace regraft::dsl {
namespace {

/// The functions that are known to learn nothing of a node's attributes.
constexpr auto kBlindFunctions = std::to_array<std::string_view>(
    {"type", "dtype", "shape", "rank", "known", "name", "op", "device", "inputs", "users", "uses",
     "control_inputs", "control_users", "control_uses", "single_use", "is_output"});

/// What a rule does with one of its variables.
struct Usage {
  std::unordered_set<Symbol> attributes_read;
  /// Kept in the graph, or given to something that may read any attribute.
  bool passed_on = false;
  bool replaced = false;
};

bool is_implied_by_operands(const OpInfo& op, Symbol attribute) {
  return std::ranges::any_of(op.operands, [attribute](const Port& port) {
    return port.type_variable == attribute || port.count == attribute;
  });
}

/// The attributes that the op's `incidental` fact lists, as not changing what it computes.
List incidental_attributes(const OpInfo& op) {
  const Fact* fact = op.find_fact(Symbol("incidental"));
  if (fact == nullptr || !fact->function->body.value.is(Datum::Kind::List)) return {};
  return fact->function->body.value.as_list();
}

class DropFinder {
 public:
  DropFinder(const Context& context, const Rule& rule)
      : context_(context), rule_(rule), usages_(rule.slot_names.size()) {}

  void run() {
    for (const Clause& clause : rule_.clauses) note(clause);
    bool is_root = true;
    for (const Clause& clause : rule_.clauses) {
      if (clause.kind != Clause::Kind::Match) continue;
      check(clause.pattern, nullptr, is_root && rewrites_);
      is_root = false;
    }
  }

 private:
  Usage* usage_of(const Expr& expr) {
    return expr.kind == Expr::Kind::Variable ? &usages_[expr.slot] : nullptr;
  }

  void note(const Clause& clause) {
    rewrites_ |= clause.kind == Clause::Kind::Rewrite;
    const bool removes = clause.kind == Clause::Kind::Replace || clause.kind == Clause::Kind::Erase;
    Usage* const removed = removes ? usage_of(clause.operands[0]) : nullptr;
    if (removed != nullptr) removed->replaced = true;
    for (const Expr& operand : std::span(clause.operands).subspan(removed != nullptr ? 1 : 0)) {
      note(operand);
    }
    for (const Clause& inner : clause.body) note(inner);
    for (const Clause& inner : clause.otherwise) note(inner);
  }

  void note(const Expr& expr) {
    if (Usage* usage = usage_of(expr)) usage->passed_on = true;
    const bool blind =
        expr.builtin != nullptr && std::ranges::count(kBlindFunctions, expr.builtin->name) != 0;
    for (const Expr& operand : expr.operands) {
      Usage* const usage = usage_of(operand);
      if (usage != nullptr && expr.kind == Expr::Kind::Attribute) {
        usage->attributes_read.insert(expr.name);
      } else if (usage == nullptr || !blind) {
        note(operand);
      }
    }
  }

  /// `usage` is that of the name given to the pattern, and `dropped` whether its user goes.
  void check(const Pattern& pattern, const Usage* usage, bool dropped) {
    if (pattern.kind == Pattern::Kind::As) {
      usage = &usages_[pattern.slot];
      dropped = (dropped || usage->replaced) && !usage->passed_on;
    } else if (pattern.kind == Pattern::Kind::Op) {
      if (dropped) check_op(pattern, usage);
      usage = nullptr;
    }
    for (const Pattern& part : pattern.parts) check(part, usage, dropped);
  }

  void check_op(const Pattern& pattern, const Usage* usage) {
    if (std::ranges::count(pattern.parts, Pattern::Kind::KeywordRest, &Pattern::kind) != 0) return;
    const auto versions = context_.workspace().ops->versions(pattern.name);
    if (versions.empty()) return;
    const OpInfo& op = versions.back();
    const List incidental = incidental_attributes(op);
    std::vector<std::string_view> ignored;
    for (const AttributeInfo& attribute : op.attributes) {
      const Symbol name = attribute.name;
      const bool seen = std::ranges::count(pattern.parts, name, &Pattern::name) != 0 ||
                        (usage != nullptr && usage->attributes_read.contains(name));
      const bool matters = !name.str().starts_with('_') && !is_implied_by_operands(op, name) &&
                           std::ranges::count(incidental, Datum(name.str())) == 0;
      if (matters && !seen) ignored.push_back(name.str());
    }
    if (ignored.empty()) return;
    context_.diagnostics().warning(
        pattern.span,
        fmt::format("rule '{}' drops this {} without looking at {}; match {} here, or "
                    "write **_ if the rule holds whatever {}",
                    rule_.name, op.name.str(), fmt::join(ignored, ", "),
                    ignored.size() == 1 ? "it" : "them",
                    ignored.size() == 1 ? "it is" : "they are"));
  }

  const Context& context_;
  const Rule& rule_;
  /// By slot.
  std::vector<Usage> usages_;
  bool rewrites_ = false;
};

}  // namespace

void warn_of_dropped_attributes(const Context& context, const Rule& rule) {
  DropFinder(context, rule).run();
}

}  // namespace regraft::dsl
