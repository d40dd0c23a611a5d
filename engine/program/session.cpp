#include <algorithm>

#include "engine/program/session_state.h"

namespace regraft {

Datum SessionState::param(std::string_view name) const {
  const auto found = std::ranges::find(params_, name, &Param::name);
  return found == params_.end() ? Datum() : found->value;
}

void SessionState::warn(std::string message) {
  if (observer_ == nullptr || !observer_->warning) return;
  const auto [stored, is_new] = warnings_.insert(std::move(message));
  if (is_new) observer_->warning(*stored);
}

SessionState::Result SessionState::prepare(const detail::AnalysisKey& key) {
  std::vector<Result>& results = frozen_ ? *frozen_ : current_;
  if (const auto found = std::ranges::find(results, key.type, &Result::analysis);
      found != results.end()) {
    if (frozen_ || found->revision == graph_.revision()) return *found;
    results.erase(found);
  }
  Result result{.analysis = key.type, .revision = graph_.revision()};
  try {
    Session session(*this);
    result.value = key.compute(session);
  } catch (...) {
    result.failure = std::current_exception();
  }
  results.push_back(result);
  return result;
}

Session::Session(SessionState& state) : state_(&state), graph_(&state.graph()) {}

Datum Session::param(std::string_view name) const { return state_->param(name); }

void Session::warn(std::string message) { state_->warn(std::move(message)); }

std::shared_ptr<void>& Session::state_of_type(std::type_index type) {
  return state_->state_of_type(type);
}

const void* Session::cached(const detail::AnalysisKey& key) {
  const SessionState::Result result = state_->prepare(key);
  if (result.failure) std::rethrow_exception(result.failure);
  return result.value.get();
}

std::vector<NodeId> Pass::nodes() {
  std::vector<NodeId> all;
  all.reserve(graph().node_count());
  for (const RegionId region : graph().regions()) {
    for (const NodeId node : graph().nodes(region)) all.push_back(node);
  }
  return all;
}

}  // namespace regraft
