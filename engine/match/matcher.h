#pragma once

#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/eval/evaluator.h"
#include "engine/match/bindings.h"
#include "engine/match/pattern_code.h"
#include "engine/support/callback.h"
#include "regraft/graph.h"
#include "regraft/op_info.h"

namespace regraft {

class MissRecorder;

/// Backtracking pattern matching, with continuations on the stack and so without allocation.
///
/// Each step is handed what comes after it. It gives true if that, in the end, accepted; else it
/// has tried every way to match and has taken back its bindings.
///
/// A pattern runs as its `PatternCode`. The walk of its tree does the rest, and explains misses.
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

  // matcher_code.cpp
  /// Runs the code from that instruction on.
  bool run(PatternCode& code, std::size_t position, Next next);
  /// As `run`, but a failure takes nothing back.
  bool step_from(PatternCode& code, std::size_t position, Next next);
  bool enter_op(PatternCode& code, const PatternCode::Instruction& instruction, bool& commutes);
  bool match_attribute(const Pattern& keyword, NodeId node);
  bool hand_over(PatternCode& code, std::size_t position, Next next);

  /// Binds the slot, or tells whether it is already bound to the same.
  bool unify(Slot slot, const Datum& subject) {
    if (bindings_.is_bound(slot)) return is_same(bindings_[slot], subject);
    bindings_.bind_free(slot, subject);
    return true;
  }
  bool is_same(const Datum& earlier, const Datum& subject) const;
  /// Leaves out those at the end that are omitted.
  std::size_t present_operands(NodeId node) const {
    std::size_t count = graph_.operands(node).size();
    while (count > 0 && !graph_.operand(node, count - 1)) --count;
    return count;
  }
  /// Whether a node with two operands may match in the other order too.
  bool is_worth_swapping(NodeId node, const OpInfo* op) const {
    return op != nullptr && op->commutative && graph_.operand(node, 0) != graph_.operand(node, 1);
  }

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
  Datum slice_of(const Sequence& sequence, std::size_t first, std::size_t count) const;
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
  /// Made when a pattern is first tried.
  std::unordered_map<const Pattern*, PatternCode> codes_;
  MissRecorder* recorder_ = nullptr;
  std::size_t depth_ = 0;
  Symbol doubted_op_;
};

/// The parts of an op pattern that stand for operands.
std::span<const Pattern> operand_patterns(const Pattern& op);

}  // namespace regraft
