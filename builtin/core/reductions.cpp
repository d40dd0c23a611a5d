// Functions that make one value of many. A tensor is reduced over all of its elements.
#include "builtin/core/arguments.h"
#include "builtin/core/core.h"
#include "regraft/limits.h"
#include "regraft/operators.h"
#include "regraft/tensor_math.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;

/// What a reduction runs over. A tensor is read in place, since it may be longer than any list.
class Terms {
 public:
  Terms(const Graph* graph, const Datum& data) {
    if (!data.is(Kind::Tensor)) {
      list_ = elements(graph, data);
    } else if (data.as_tensor().dtype() == DType::String) {
      list_ = flat_elements(data.as_tensor());
    } else {
      tensor_ = data.as_tensor();
    }
  }

  std::size_t size() const { return tensor_ ? tensor_->size() : list_.as_list().size(); }
  Datum operator[](std::size_t position) const {
    return tensor_ ? element_at(*tensor_, position) : list_.as_list()[position];
  }

 private:
  Datum list_;
  std::optional<Tensor> tensor_;
};

Datum fold(Operator op, const Operand& operand, Datum result) {
  if (operand.datum.is_unknown()) return operand.datum;
  const Terms terms(operand.graph, operand.data());
  for (std::size_t i = 0; i < terms.size(); ++i)
    result = apply(operand.graph, op, result, terms[i]);
  return result;
}

/// `sum(lists, [])` in linear time.
Datum flatten(const Sequence& lists, List result) {
  for (const Datum& list : lists) {
    if (list.is_unknown()) return list;
    check_list_size(result.size() + list.as_list().size());
    result.insert(result.end(), list.as_list().begin(), list.as_list().end());
  }
  return result;
}

Datum sum(const Operand& operand, const std::optional<Datum>& start) {
  if (start && start->is(Kind::List) && !operand.datum.is_unknown()) {
    return flatten(Sequence(operand), start->as_list());
  }
  return fold(Operator::Add, operand, start.value_or(0));
}

Datum product(const Operand& operand) { return fold(Operator::Multiply, operand, 1); }

Datum extreme(std::partial_ordering better, const Operand& first, Rest others) {
  if (first.datum.is_unknown()) return first.datum;
  List arguments{first.datum};
  arguments.insert(arguments.end(), others.arguments.begin(), others.arguments.end());
  const Terms terms(first.graph, others.arguments.empty() ? first.data() : std::move(arguments));
  if (terms.size() == 0) throw Error("there are no elements to choose from");
  Datum best = terms[0];
  for (std::size_t i = 1; i < terms.size(); ++i) {
    const auto order = compare(first.graph, terms[i], best);
    if (!order) return Datum::unknown();
    if (*order == better) best = terms[i];
  }
  return best;
}

Datum least(const Operand& first, Rest others) {
  return extreme(std::partial_ordering::less, first, others);
}

Datum greatest(const Operand& first, Rest others) {
  return extreme(std::partial_ordering::greater, first, others);
}

/// Comparing a rank-0 tensor, or two whole tensors, gives a plain bool, which is its own answer.
bool is_verdict(const Datum& datum) { return datum.is_unknown() || datum.is(Kind::Bool); }

Datum all(const Operand& operand) {
  if (is_verdict(operand.datum)) return operand.datum;
  const Terms terms(operand.graph, operand.data());
  return to_datum(for_all(terms.size(), [&](std::size_t i) { return truth(terms[i]); }));
}

Datum any(const Operand& operand) {
  if (is_verdict(operand.datum)) return operand.datum;
  const Terms terms(operand.graph, operand.data());
  return to_datum(for_some(terms.size(), [&](std::size_t i) { return truth(terms[i]); }));
}

}  // namespace

void register_reductions(Registry& registry) {
  registry.function("sum(xs, start)", "The sum; with a start of [], the lists joined.", sum);
  registry.function("prod(xs)", "The product.", product);
  registry.function("min(xs, *others)", "The least element, or argument.", least);
  registry.function("max(xs, *others)", "The greatest element, or argument.", greatest);
  registry.function("all(xs)", "Whether every element is true.", all);
  registry.function("any(xs)", "Whether some element is true.", any);
}

}  // namespace regraft::builtin
