// The part of `Interpreter` that runs each kind of clause but `match`.

#include <fmt/core.h>

#include <algorithm>

#include "engine/eval/op_call.h"
#include "engine/match/mismatch.h"
#include "engine/run/interpreter.h"

namespace regraft {
namespace {

/// Visits a datum, or the elements of a list at any depth. `None` is nothing.
void each(const Datum& datum, Evaluator& evaluator, const Span& span,
          Callback<void(const Datum&)> visit) {
  evaluator.charge(1, span);
  if (datum.is_unknown()) throw Skip(fmt::format("an unknown stands in `{}`", span.text()));
  if (datum.is(Datum::Kind::List)) {
    for (const Datum& element : datum.as_list()) each(element, evaluator, span, visit);
  } else if (!datum.is_none()) {
    visit(datum);
  }
}

/// A bare number becomes a scalar of the replaced value's element type.
ValueId replacement(const detail::Caller& caller, const Datum& datum, ValueId replaced) {
  if (datum.is_unknown()) throw Skip("the replacement is unknown");
  if (!datum.is_number() || !replaced) return detail::to_value(caller, datum);
  return scalar_constant(*caller.rewriter, datum, caller.rewriter->graph().dtype(replaced));
}

void rewrite(const detail::Caller& caller, const Datum& result) {
  Rewriter& rewriter = *caller.rewriter;
  const auto output = [&](std::size_t i) { return rewriter.graph().output(rewriter.root(), i); };
  if (result.is(Datum::Kind::Node)) return rewriter.rewrite(result.as_node());
  if (!result.is(Datum::Kind::List)) {
    const ValueId value = replacement(caller, result, output(0));
    return rewriter.rewrite({&value, 1});
  }
  std::vector<ValueId> values;
  values.reserve(result.as_list().size());
  for (const Datum& element : result.as_list()) {
    values.push_back(element.is_none() ? ValueId()
                                       : replacement(caller, element, output(values.size())));
  }
  rewriter.rewrite(values);
}

void replace(const detail::Caller& caller, const Datum& old, const Datum& with) {
  Rewriter& rewriter = *caller.rewriter;
  if (old.is(Datum::Kind::Control))
    return rewriter.replace(old.as_control(), detail::to_node(caller, with));
  const ValueId old_value = detail::to_value(caller, old);
  const ValueId new_value = replacement(caller, with, old_value);
  if (old.is(Datum::Kind::Use)) return rewriter.replace(old.as_use(), new_value);
  rewriter.replace(old_value, new_value);
}

void set(Rewriter& rewriter, const Clause& clause, NodeId node, const Datum& value) {
  if (holds_unknown(value))
    throw Skip(fmt::format("{} is unknown", clause.operands[1].span.text()));
  switch (clause.property) {
    case Property::None: return rewriter.set_attribute(node, clause.name, value);
    case Property::Device:
      return rewriter.set_device(node, value.is_none() ? Symbol() : Symbol(value.as_string()));
    case Property::Name: return rewriter.set_name(node, value.as_string());
    case Property::Type: throw Error("a type cannot be set; build a new node with `@type`");
  }
}

}  // namespace

bool Interpreter::execute(std::span<const Clause> clauses) {
  return std::ranges::all_of(clauses, [this](const Clause& clause) { return execute(clause); });
}

bool Interpreter::execute(const Clause& clause) {
  return at_place(clause.span, [&] {
    switch (clause.kind) {
      case Clause::Kind::Where: return check(clause.operands[0]);
      case Clause::Kind::For: return loop(clause);
      case Clause::Kind::If: {
        const Truth verdict = evaluator_.test(clause.operands[0]);
        if (verdict == Truth::Unknown) {
          throw Skip(fmt::format("{} is unknown", clause.operands[0].span.text()));
        }
        return execute(verdict == Truth::True ? clause.body : clause.otherwise);
      }
      case Clause::Kind::Let: bind(clause.target, evaluator_.evaluate(clause.operands[0])); break;
      default: perform(clause);
    }
    return true;
  });
}

bool Interpreter::check(const Expr& condition) {
  if (evaluator_.test(condition) == Truth::True) return true;
  if (recorder_ != nullptr) {
    recorder_->offer(progress(), [&] {
      Miss miss = explain_condition(evaluator_, condition);
      miss.node = application_.root();
      return miss;
    });
  }
  return false;
}

bool Interpreter::loop(const Clause& clause) {
  const Datum items = elements(evaluator_.graph(), known(clause.operands[0]));
  if (items.is_unknown()) throw Skip(fmt::format("{} is unknown", clause.operands[0].span.text()));
  return std::ranges::all_of(items.as_list(), [&](const Datum& item) {
    bind(clause.target, item);
    return execute(clause.body);
  });
}

void Interpreter::bind(const Target& target, const Datum& value) {
  // The trail holds on to what each binding hides, so a step is charged for that memory too.
  constexpr std::size_t kStepsPerBinding = 4;
  evaluator_.charge(kStepsPerBinding, target.span);
  evaluator_.unpack(target, value,
                    [this](Slot slot, const Datum& piece) { bindings_.bind(slot, piece); });
}

Datum Interpreter::known(const Expr& expr) {
  Datum value = evaluator_.evaluate(expr);
  if (value.is_unknown()) throw Skip(fmt::format("{} is unknown", expr.span.text()));
  return value;
}

void Interpreter::perform(const Clause& clause) {
  const detail::Caller& caller = evaluator_.caller();
  if (clause.kind == Clause::Kind::Fail) {
    throw Error(str(evaluator_.graph(), evaluator_.evaluate(clause.operands[0])));
  }
  const Datum first = known(clause.operands[0]);
  const Datum second = clause.operands.size() > 1 ? known(clause.operands[1]) : Datum();
  const auto each_node = [&](const Datum& nodes, Callback<void(NodeId)> visit) {
    each(nodes, evaluator_, clause.span,
         [&](const Datum& node) { visit(detail::to_node(caller, node)); });
  };

  switch (clause.kind) {
    case Clause::Kind::Rewrite: return rewrite(caller, first);
    case Clause::Kind::Replace:
      return each(first, evaluator_, clause.span,
                  [&](const Datum& old) { replace(caller, old, second); });
    case Clause::Kind::Set:
      return each_node(first, [&](NodeId node) { set(application_, clause, node, second); });
    case Clause::Kind::Order:
      return each_node(first, [&](NodeId before) {
        each_node(second, [&](NodeId after) { application_.order(before, after); });
      });
    case Clause::Kind::Erase:
      return each_node(first, [&](NodeId node) { application_.erase(node); });
    case Clause::Kind::Do:
      return each(first, evaluator_, clause.span, [&](const Datum& result) {
        if (result.is(Datum::Kind::Node) || result.is(Datum::Kind::Value)) {
          application_.keep(detail::to_node(caller, result));
        }
      });
    default: throw Error("this clause cannot stand here");
  }
}

}  // namespace regraft
