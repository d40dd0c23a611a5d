#include "engine/run/ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "regraft/limits.h"
#include "regraft/tensor_blocks.h"

namespace regraft {
namespace {

std::size_t constant_elements(const Graph& graph, NodeId node) try {
  if (!graph.operands(node).empty() || !graph.output(node)) return 0;
  const std::optional<Tensor> tensor = graph.constant(graph.output(node));
  // No rule can compute with a larger one, which may be only a few bytes of the file.
  return tensor ? std::min(tensor->size(), limits::kTensorBytes) : 0;
} catch (const Error&) {
  // A malformed constant is an error only for a rule that reads it.
  return 0;
}

}  // namespace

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
  if (!bounds_ || !is_past_bounds(work)) return;
  review_bounds();
  if (is_past_bounds(work)) refuse_to_go_on();
}

bool Ledger::is_past_bounds(std::size_t work) const {
  return applications_ > bounds_->applications || work + visits_ + tensor_steps() > bounds_->work;
}

void Ledger::widen_bounds_by(std::size_t nodes) {
  bounds_->applications += limits::kApplicationsPerNode * nodes;
  bounds_->work += limits::kWorkPerNode * nodes;
}

void Ledger::review_bounds() {
  widen_bounds_by(forecast_.nodes() - std::exchange(bounds_->inlined_nodes, forecast_.nodes()));
  for (const NodeId node : IdRange<NodeId>(0, std::exchange(bounds_->unweighed_nodes, 0))) {
    // A wide node is as much to work on as many narrow ones.
    constexpr std::size_t kEdgesPerNode = 4;
    widen_bounds_by((graph_.operands(node).size() + graph_.outputs(node).size()) / kEdgesPerNode);
    bounds_->work += limits::kWorkPerElement * constant_elements(graph_, node);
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
  ledger.bounds_ = {.applications = ledger.applications_ + limits::kApplications,
                    .work = work + ledger.visits_ + tensor_steps() + limits::kWork,
                    .unweighed_nodes = ledger.graph_.node_limit(),
                    .inlined_nodes = ledger.forecast_.nodes()};
  ledger.widen_bounds_by(ledger.graph_.node_limit());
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
