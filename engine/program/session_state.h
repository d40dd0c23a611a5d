#pragma once

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/program/observer.h"
#include "engine/program/program.h"
#include "regraft/rewriter.h"

namespace regraft {

/// What the `Session`s of one run share.
class SessionState {
 public:
  struct Result {
    std::type_index analysis;
    std::uint64_t revision = 0;
    std::shared_ptr<const void> value;
    /// An analysis that is computed ahead fails only when it is asked for.
    std::exception_ptr failure;
  };
  /// The analyses of a `once`, which outlast edits.
  using Frozen = std::optional<std::vector<Result>>;

  explicit SessionState(const Graph& graph, std::span<const Param> params = {},
                        const Observer* observer = nullptr)
      : graph_(graph), params_(params), observer_(observer) {}

  const Graph& graph() const { return graph_; }
  Datum param(std::string_view name) const;
  void warn(std::string message);

  /// Computes the analysis unless a valid result is at hand.
  Result prepare(const detail::AnalysisKey& key);
  /// Null until a builtin has filled it.
  std::shared_ptr<void>& state_of_type(std::type_index type) { return run_states_[type]; }
  /// Gives the set that was in force.
  Frozen exchange_frozen(Frozen frozen) { return std::exchange(frozen_, std::move(frozen)); }

 private:
  const Graph& graph_;
  std::span<const Param> params_;
  const Observer* observer_;
  std::set<std::string> warnings_;
  std::vector<Result> current_;
  Frozen frozen_;
  std::map<std::type_index, std::shared_ptr<void>> run_states_;
};

}  // namespace regraft
