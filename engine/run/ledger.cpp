#include "engine/run/ledger.h"

#include <fmt/core.h>

#include <algorithm>

#include "regraft/limits.h"

namespace regraft {

Ledger::Account Ledger::open(std::string_view name) {
  const auto [entry, is_new] = accounts_.emplace(name, static_cast<Account>(counts_.size()));
  if (is_new) {
    counts_.push_back({std::string(name)});
    spans_.emplace_back();
  }
  return entry->second;
}

void Ledger::applied(Account account, NodeId root, std::size_t work) {
  ++counts_[account].applied;
  latest_[applications_++ % latest_.size()] = {account, root};
  if (observer_.trace) observer_.trace(graph_, {counts_[account].rule, root});
  if (bounds_ && (applications_ > bounds_->applications || work + visits_ > bounds_->work)) {
    refuse_to_go_on();
  }
}

void Ledger::skipped(Account account, NodeId root, std::string_view reason) {
  if (!skips_.insert(std::uint64_t{account} << 32U | root.index()).second) return;
  ++counts_[account].skipped;
  if (observer_.trace) observer_.trace(graph_, {counts_[account].rule, root, reason});
}

Ledger::Allowance::Allowance(Ledger& ledger, std::size_t work)
    : ledger_(ledger), is_outermost_(!ledger.bounds_) {
  if (!is_outermost_) return;
  const std::size_t nodes = ledger.graph_.node_limit();
  ledger.bounds_ = {
      ledger.applications_ + limits::kApplications + limits::kApplicationsPerNode * nodes,
      work + ledger.visits_ + limits::kWork + limits::kWorkPerNode * nodes};
}

Ledger::Allowance::~Allowance() {
  if (is_outermost_) ledger_.bounds_.reset();
}

void Ledger::refuse_to_go_on() const {
  constexpr std::size_t kShown = 6;
  std::vector<Account> culprits;
  std::string names;
  std::string history;
  for (std::size_t age = std::min(applications_, latest_.size()); age > 0; --age) {
    const auto [account, root] = latest_[(applications_ - age) % latest_.size()];
    const std::string& rule = counts_[account].rule;
    if (std::ranges::count(culprits, account) == 0) {
      names += culprits.empty() ? rule : ", " + rule;
      culprits.push_back(account);
    }
    if (age <= kShown) history += fmt::format("\n  {} at {}", rule, graph_.label(root));
  }
  const std::string message = fmt::format(
      "the rules never settle: {} still {} after {} applications, which passes the limit", names,
      culprits.size() == 1 ? "applies" : "apply", applications_);
  throw SourceError(fmt::format("{}\nThe last applications were:{}",
                                point_at(spans_[culprits.front()], message), history));
}

}  // namespace regraft
