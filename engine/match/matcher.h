#pragma once

#include <span>
#include <utility>
#include <vector>

#include "engine/eval/evaluator.h"
#include "engine/match/bindings.h"
#include "engine/support/callback.h"

namespace regraft {

class MissRecorder;

/// Backtracking pattern matching, with continuations on the stack and so without allocation.
///
/// Each step is handed what comes after it. It gives true if that, in the end, accepted; else it
/// has tried every way to match and has taken back its bindings.
class Matcher {
 public:
  using Next = Callback<bool()>;

  /// `matched` is kept as the stack of the nodes that op patterns have matched.
  Matcher(const Graph& graph, Bindings& bindings, Evaluator& evaluator,
          std::vector<NodeId>& matched)
      : graph_(graph), bindings_(bindings), evaluator_(evaluator), matched_(matched) {}

  /// Matches the pattern of a `match` clause.
  bool match_root(const Pattern& pattern, NodeId node, Next next);

  /// An op that has failed to match, since the last call, only because its meaning is in doubt.
  Symbol take_doubted_op() { return std::exchange(doubted_op_, {}); }

  /// Null turns recording off.
  void record_misses(MissRecorder* recorder) { recorder_ = recorder; }
  /// Grows with each part of a pattern that the attempt in progress has matched.
  std::size_t progress() const { return 2 * depth_; }

 private:
  /// Where a subject was found, for explanations.
  struct Place {
    NodeId node;
    /// Absent for an operand, and for the node itself.
    const Pattern* keyword = nullptr;
    std::uint32_t operand = kNoOperand;
  };
  static constexpr std::uint32_t kNoOperand = UINT32_MAX;

  /// The operands of `place.node`, or else a list.
  struct Sequence {
    Place place;
    const List* list = nullptr;
    std::size_t size = 0;
    bool swapped = false;
  };

  bool match(const Pattern& pattern, const Datum& subject, const Place& place, Next next);
  bool bind(const Pattern& pattern, const Datum& subject, const Place& place, Next next);
  bool match_as(const Pattern& pattern, const Datum& subject, const Place& place, Next next);
  bool match_absent(const Pattern& pattern, const Place& place, Next next);
  bool match_op(const Pattern& pattern, const Datum& subject, const Place& place, Next next);
  bool match_output(const Pattern& pattern, const Datum& subject, const Place& place, Next next);
  bool match_keywords(std::span<const Pattern> all, std::size_t index, NodeId node, Next next);
  bool match_list(const Pattern& pattern, const Datum& subject, const Place& place, Next next);
  bool match_sequence(std::span<const Pattern> parts, const Sequence& sequence, std::size_t at,
                      Next next);
  bool match_run(std::span<const Pattern> parts, const Sequence& sequence, std::size_t at,
                 Next next);
  bool match_splat(const Pattern& pattern, const Datum& subject, const Place& place, Next next);

  Datum element(const Sequence& sequence, std::size_t index) const;
  /// Each gives false, and tells the recorder why.
  bool miss(const Pattern& pattern, const Datum& subject, const Place& place) {
    if (recorder_ != nullptr) record(pattern, subject, place);
    return false;
  }
  bool miss_arity(const Pattern& pattern, NodeId node, std::size_t wanted, std::size_t found);
  void record(const Pattern& pattern, const Datum& subject, const Place& place);

  const Graph& graph_;
  Bindings& bindings_;
  Evaluator& evaluator_;
  std::vector<NodeId>& matched_;
  MissRecorder* recorder_ = nullptr;
  std::size_t depth_ = 0;
  Symbol doubted_op_;
};

/// The parts of an op pattern that stand for operands.
std::span<const Pattern> operand_patterns(const Pattern& op);

}  // namespace regraft
