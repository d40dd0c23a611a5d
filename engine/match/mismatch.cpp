#include "engine/match/mismatch.h"

#include <fmt/core.h>

#include "engine/match/constants.h"
#include "regraft/tensor_math.h"

namespace regraft {
namespace {

/// Names no node, so that misses at different nodes can be grouped by their reason.
std::string describe_found(const Graph& graph, const Datum& subject) {
  if (subject.is_none()) return "absent";
  if (const std::optional<Tensor> tensor = tensor_of(graph, subject)) {
    const bool is_readable = tensor->is_numeric() || tensor->dtype() == DType::String;
    if (tensor->shape().empty() && is_readable) return repr(&graph, element_at(*tensor, 0));
    return "a constant " + to_string(tensor->type());
  }
  if (!subject.is(Datum::Kind::Value) && !subject.is(Datum::Kind::Node)) {
    return repr(&graph, subject);
  }
  const bool is_value = subject.is(Datum::Kind::Value);
  const NodeId node = is_value ? graph.producer(subject.as_value()) : subject.as_node();
  if (graph.is_hidden(node)) return "an input";
  const std::size_t position = is_value ? graph.position(subject.as_value()) : 0;
  if (position == 0) return std::string(graph.op(node).str());
  return fmt::format("output {} of {}", position, graph.op(node).str());
}

std::string describe_wanted(const Graph& graph, const Pattern& pattern) {
  switch (pattern.kind) {
    case Pattern::Kind::Op: return pattern.name.empty() ? "an op" : std::string(pattern.name.str());
    case Pattern::Kind::Equal: return repr(&graph, pattern.value);
    case Pattern::Kind::Near:
      return fmt::format("within {} of {}", pattern.tolerance, repr(&graph, pattern.value));
    case Pattern::Kind::Constant:
    case Pattern::Kind::Splat: return "a constant";
    default: return std::string(pattern.span.text());
  }
}

/// The innermost part of an unknown expression that is unknown itself.
const Expr& source_of_unknown(Evaluator& evaluator, const Expr& expr) {
  if (expr.kind == Expr::Kind::Comprehension || expr.kind == Expr::Kind::Conditional ||
      expr.kind == Expr::Kind::Cached) {
    return expr;
  }
  for (const Expr& operand : expr.operands) {
    const Expr& part = operand.kind == Expr::Kind::Splice ? operand.operands[0] : operand;
    const Datum value = evaluator.evaluate(part);
    if (value.is_unknown()) return source_of_unknown(evaluator, part);
    if (!is_known(value) && expr.kind != Expr::Kind::Index) return part;
  }
  return expr;
}

std::string_view wanted_relation(Operator op) {
  switch (op) {
    case Operator::Less: return "less than ";
    case Operator::LessEqual: return "at most ";
    case Operator::Greater: return "greater than ";
    case Operator::GreaterEqual: return "at least ";
    case Operator::In: return "in ";
    default: return "";
  }
}

std::string explain_comparison(Evaluator& evaluator, const Expr& comparison) {
  const Graph* const graph = evaluator.graph();
  for (std::size_t i = 0; i < comparison.operators.size(); ++i) {
    const Operator op = comparison.operators[i];
    const Expr& left = comparison.operands[i];
    const Expr& right = comparison.operands[i + 1];
    const Datum found = evaluator.evaluate(left);
    const Datum wanted = evaluator.evaluate(right);
    if (truth(apply(graph, op, found, wanted)) != Truth::False) continue;
    if (op == Operator::NotEqual || op == Operator::IsNot) {
      return fmt::format("{} is {}", left.span.text(), repr(graph, found));
    }
    if (op == Operator::NotIn) {
      return fmt::format("{} is in {}", repr(graph, found), repr(graph, wanted));
    }
    if (left.span.text() == repr(graph, found)) {
      return fmt::format("{} is {}", right.span.text(), repr(graph, wanted));
    }
    return fmt::format("{} is {}, not {}{}", left.span.text(), repr(graph, found),
                       wanted_relation(op), repr(graph, wanted));
  }
  return fmt::format("{} is False", comparison.span.text());
}

}  // namespace

std::string describe_mismatch(const Graph& graph, const Pattern& pattern, const Datum& subject,
                              std::string_view role) {
  const std::string found = describe_found(graph, subject);
  const bool takes_anything =
      pattern.kind == Pattern::Kind::Any || pattern.kind == Pattern::Kind::Bind;
  if (takes_anything && subject.is_none()) return fmt::format("{} is absent", role);
  if (pattern.kind == Pattern::Kind::Bind || pattern.kind == Pattern::Kind::As) {
    return fmt::format("{} is {}, not the same as {} elsewhere", role, found, pattern.span.text());
  }
  if (pattern.kind == Pattern::Kind::Splat && tensor_of(graph, subject)) {
    return fmt::format("{} has no elements", role);
  }
  return fmt::format("{} is {}, not {}", role, found, describe_wanted(graph, pattern));
}

Miss explain_condition(Evaluator& evaluator, const Expr& condition) {
  if (condition.kind == Expr::Kind::And) {
    for (const Expr& operand : condition.operands) {
      if (truth(evaluator.evaluate(operand)) != Truth::True) {
        return explain_condition(evaluator, operand);
      }
    }
  }
  const Datum value = evaluator.evaluate(condition);
  if (truth(value) == Truth::Unknown) {
    const Expr& source = source_of_unknown(evaluator, condition);
    const Datum partial = evaluator.evaluate(source);
    if (partial.is_unknown()) {
      return {.span = source.span, .reason = fmt::format("{} is unknown", source.span.text())};
    }
    return {.span = source.span,
            .reason = fmt::format("{} is {}, which is not known", source.span.text(),
                                  repr(evaluator.graph(), partial))};
  }
  if (condition.kind == Expr::Kind::Compare) {
    return {.span = condition.span, .reason = explain_comparison(evaluator, condition)};
  }
  const Expr& tested = condition.kind == Expr::Kind::Not ? condition.operands[0] : condition;
  return {.span = condition.span,
          .reason = fmt::format("{} is {}", tested.span.text(),
                                repr(evaluator.graph(), evaluator.evaluate(tested)))};
}

}  // namespace regraft
