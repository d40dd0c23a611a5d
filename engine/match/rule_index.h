#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "engine/program/program.h"
#include "engine/program/rule_outline.h"
#include "regraft/graph.h"

namespace regraft {

/// The rule must outlive its outline.
RuleOutline outline_of(const Rule& rule);

/// Narrows a list of rules to those that could match at a node, so that the others cost nothing.
///
/// It is a trie. A rule is filed under its root's op, then the op of an operand that its pattern
/// requires, and so on; last, under a number that an attribute or a constant operand must equal.
class RuleIndex {
 public:
  explicit RuleIndex(std::span<const RuleOutline* const> rules);

  /// Whether any rule has this op, or any op, for its root.
  bool covers(Symbol op) const { return !anywhere_.empty() || root(op) != kNone; }
  /// Sets `found` to the candidates' positions in the list, in order.
  void find(const Graph& graph, NodeId node, std::vector<std::uint32_t>& found) const;
  /// The most op patterns that any rule nests.
  std::size_t depth() const { return depth_; }

 private:
  static constexpr std::uint32_t kNone = 0;

  struct Sieve {
    /// Empty for an operand.
    Symbol attribute;
    /// Numbers with their rules, sorted.
    std::vector<std::pair<double, std::uint32_t>> entries;
  };
  struct Branch {
    /// Whether it has rules or sieves.
    bool has_own_rules = false;
    std::vector<std::uint32_t> rules;
    std::vector<Sieve> sieves;
    /// Ops with their branches. There are seldom more than a few.
    std::vector<std::pair<Symbol, std::uint32_t>> operands;

    std::uint32_t child(Symbol op) const {
      for (const auto& [operand, branch] : operands) {
        if (operand == op) return branch;
      }
      return kNone;
    }
  };

  std::uint32_t root(Symbol op) const { return op.id() < roots_.size() ? roots_[op.id()] : kNone; }
  std::uint32_t branch_for(std::uint32_t parent, Symbol op);
  void file(const RuleKey& key, std::uint32_t rule);
  void collect(const Graph& graph, NodeId node, const Branch& branch,
               std::vector<std::uint32_t>& found) const;
  [[gnu::noinline]] static void sift(const Graph& graph, NodeId node, const Sieve& sieve,
                                     std::vector<std::uint32_t>& found);

  /// The first is unused, so that `kNone` is no branch.
  std::vector<Branch> branches_ = std::vector<Branch>(1);
  std::vector<std::uint32_t> roots_;
  std::vector<std::uint32_t> anywhere_;
  std::size_t depth_ = 1;
};

}  // namespace regraft
