// Words for why a rule does not apply. None of this runs unless the user asks.
#pragma once

#include <string>
#include <utility>

#include "engine/eval/evaluator.h"
#include "engine/match/miss.h"

namespace regraft {

/// Keeps the miss that got furthest.
class MissRecorder {
 public:
  /// `describe` gives the miss, and is called only if that will be kept.
  template <class Describe>
  void offer(std::size_t progress, const Describe& describe) {
    if (best_ && progress <= best_->progress) return;
    best_ = describe();
    best_->progress = progress;
  }

  Miss take() { return std::exchange(best_, std::nullopt).value_or(Miss()); }

 private:
  std::optional<Miss> best_;
};

/// Wanted beside found, for a pattern that refuses its subject outright. `role` is what the
/// subject is to its node, such as "axis" or "operand 1".
std::string describe_mismatch(const Graph& graph, const Pattern& pattern, const Datum& subject,
                              std::string_view role);

/// The part of a condition that kept it from passing, and why.
Miss explain_condition(Evaluator& evaluator, const Expr& condition);

}  // namespace regraft
