#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "engine/apply/inlining_forecast.h"
#include "engine/run/runner.h"

namespace regraft {

/// The record of a run: it counts and traces applications, and stops rules that never settle.
class Ledger {
 public:
  /// A rule's or a builtin pass's place among the counts.
  using Account = std::uint32_t;

  Ledger(const Graph& graph, const Observer& observer, const InliningForecast& forecast)
      : graph_(graph), observer_(observer), forecast_(forecast) {}

  /// One name has one account. It must outlive the ledger.
  Account open(std::string_view name);
  /// Says where a failure to settle will point, unless that has been said.
  void locate(Account account, const Span& span) {
    if (spans_[account].file == nullptr) spans_[account] = span;
  }
  /// Throws `SourceError` if a fixpoint has used up its allowance. `work` is the steps so far.
  void applied(Account account, NodeId root, std::size_t work);
  /// A skip counts once for a rule and a node, however often a fixpoint comes back to it.
  void skipped(Account account, NodeId root, std::string_view reason);
  void visited() {
    constexpr std::size_t kProgressInterval = 4096;
    if (++visits_ % kProgressInterval == 0 && observer_.progress) observer_.progress(applications_);
  }
  /// Counts a pass over the whole graph as work.
  void swept() { visits_ += graph_.node_count(); }

  /// Lasts as long as a fixpoint. The outermost one sets the allowance.
  class Allowance {
   public:
    Allowance(Ledger& ledger, std::size_t work);
    Allowance(const Allowance&) = delete;
    Allowance& operator=(const Allowance&) = delete;
    ~Allowance();

   private:
    Ledger& ledger_;
    bool is_outermost_;
  };

  std::size_t applications() const { return applications_; }
  const std::vector<RuleCount>& counts() const { return counts_; }

 private:
  struct Entry {
    Account account = 0;
    NodeId root;
  };
  struct Bounds {
    std::size_t applications = 0;
    std::size_t work = 0;
    /// The graph's nodes at the start, until their constants have been added to `work`.
    std::size_t unweighed_nodes = 0;
    /// As much of the forecast as has been added.
    std::size_t inlined_nodes = 0;
  };

  bool is_past_bounds(std::size_t work) const;
  void widen_bounds_by(std::size_t nodes);
  /// Adds what few runs need, or was not known at the start.
  void review_bounds();
  [[noreturn]] void refuse_to_go_on() const;

  const Graph& graph_;
  const Observer& observer_;
  const InliningForecast& forecast_;
  std::vector<RuleCount> counts_;
  std::vector<Span> spans_;
  std::unordered_map<std::string_view, Account> accounts_;
  std::unordered_set<std::uint64_t> skips_;
  std::size_t applications_ = 0;
  std::size_t visits_ = 0;
  std::optional<Bounds> bounds_;
  /// A ring of the latest applications.
  std::array<Entry, 64> latest_;
};

}  // namespace regraft
