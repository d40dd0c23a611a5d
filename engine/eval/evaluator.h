#pragma once

#include <boost/container/small_vector.hpp>
#include <exception>
#include <optional>
#include <span>

#include "engine/program/program.h"
#include "engine/support/callback.h"
#include "regraft/detail/binding.h"
#include "regraft/limits.h"

namespace regraft {

[[noreturn]] void rethrow_at(const Span& span);

/// Runs `work`, and gives any failure but a `Skip` its place in the rules.
template <class Work>
decltype(auto) at_place(const Span& span, const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_at(span);
  }
}

/// What `@name`, `@device` or `@type` is for a node, a value or an edge.
Datum property_of(const Graph& graph, const Datum& subject, Property property);

/// Evaluates expressions. It throws `SourceError`, or `Skip` if a node cannot be built.
class Evaluator {
 public:
  /// Without a session only constant expressions work, and without a rewriter none that build.
  explicit Evaluator(detail::Caller caller);

  /// The slots of the rule or test at hand.
  void use_frame(std::span<Datum> frame) { frame_ = frame; }
  Datum evaluate(const Expr& expr) {
    if (const Datum* const known = in_place(expr)) return *known;
    return evaluate_compound(expr);
  }
  /// The `truth` of the expression, for which logic and comparisons of ints need make no data.
  Truth test(const Expr& expr);
  Datum call(const Function& function, std::span<Datum> arguments);
  /// Takes `value` apart as `target` asks, and hands each piece to `store`.
  void unpack(const Target& target, const Datum& value, Callback<void(Slot, const Datum&)> store);

  /// Counts work against `limits::kSteps`.
  void charge(std::size_t steps, const Span& span) {
    steps_ += steps;
    if (steps_ > next_review_) review_steps(span);
  }
  void renew_budget() {
    step_limit_ = steps_ + limits::kSteps;
    next_review_ = steps_ + kStepsPerReview;
    tensor_steps_.reset();
  }
  std::size_t steps() const { return steps_; }

  const detail::Caller& caller() const { return caller_; }
  const Graph* graph() const { return graph_; }

 private:
  using Arguments = boost::container::small_vector<Datum, 6>;

  /// Empties the slots that `parts` bind when their expression ends. They are not on the matcher's
  /// trail, and the next rule reads a slot that it leaves unbound as `None`.
  struct LocalsReset {
    std::span<const Expr> parts;
    std::span<Datum> frame;

    ~LocalsReset();
  };

  static constexpr std::size_t kStepsPerReview = 32;

  /// Takes the work on tensors since the last review off the limit, and throws if that is passed.
  void review_steps(const Span& span);
  [[noreturn]] static void refuse_depth(const Span& span);
  /// Where the value of a variable or a literal lies; null for any other expression.
  const Datum* in_place(const Expr& expr) const {
    if (expr.kind == Expr::Kind::Variable) return &frame_[expr.slot];
    return expr.kind == Expr::Kind::Literal ? &expr.value : nullptr;
  }
  /// Calls `use` with the expression's value, which it does not copy.
  template <class Use>
  auto with_value(const Expr& expr, const Use& use);
  /// Does the work of one expression: a step, and a level of nesting.
  template <class Work>
  auto nested(const Expr& expr, const Work& work);
  Datum evaluate_compound(const Expr& expr);
  Datum compute(const Expr& expr);
  Truth test_all(const Expr& expr, Truth decisive);
  Datum compare_two(const Expr& expr);
  Datum invoke(const Expr& expr, std::span<const Datum> arguments);
  /// False if a spliced list is unknown.
  template <class Data>
  bool append(const Expr& expr, Data& data);
  template <class Data>
  bool append_all(std::span<const Expr> exprs, Data& data);

  Datum list(const Expr& expr);
  Datum format(const Expr& expr);
  Datum logical(const Expr& expr, Truth decisive);
  Datum compare(const Expr& expr);
  Datum tensor_type(const Expr& expr);
  Datum attribute(const Expr& expr);
  bool generate(const Expr& comprehension, std::size_t position, List& results);
  Datum call_function(const Expr& expr);
  Datum call_builtin(const Expr& expr);
  Datum call_op(const Expr& expr);

  // graph_expressions.cpp
  Datum cached(const Expr& expr);
  Datum new_graph(const Expr& expr);
  std::vector<ValueId> graph_results(const Expr& expr);

  detail::Caller caller_;
  const Graph* graph_;
  std::span<Datum> frame_;
  std::size_t steps_ = 0;
  std::size_t step_limit_ = limits::kSteps;
  std::size_t next_review_ = kStepsPerReview;
  /// As of the last review. Most attempts end before their first.
  std::optional<std::size_t> tensor_steps_;
  std::size_t depth_ = 0;
  std::size_t calls_ = 0;
};

/// The value of an expression that needs no graph, such as a default. Throws `SourceError`.
Datum evaluate_constant(const Expr& expr, std::size_t slot_count);

}  // namespace regraft
