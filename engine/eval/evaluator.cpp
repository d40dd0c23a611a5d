#include "engine/eval/evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "engine/data/lazy_list.h"
#include "engine/eval/op_call.h"
#include "engine/support/scoped.h"
#include "engine/support/spill.h"
#include "regraft/dict.h"
#include "regraft/limits.h"
#include "regraft/tensor_blocks.h"
#include "regraft/tensor_math.h"

namespace regraft {
namespace {

using Kind = Expr::Kind;

/// Stands for the time that walking the datum takes.
std::size_t weight(const Datum& datum) {
  constexpr std::size_t kBytesPerStep = 16;
  if (datum.is(Datum::Kind::List)) return datum.list_size();
  if (datum.is(Datum::Kind::String)) return datum.as_string().size() / kBytesPerStep;
  return 0;
}

/// Of the right operand. A lazy list is searched for a node, a value or an edge without a walk.
std::size_t comparison_weight(Operator op, const Datum& left, const Datum& right) {
  const bool is_search = op == Operator::In || op == Operator::NotIn;
  return is_search && right.is_lazy() && right.as_lazy().holds(left).has_value() ? 0
                                                                                 : weight(right);
}

/// What a builtin is taken to spend on a tensor, beside the work that it counts itself.
/// It is capped, since a builtin may only pass on a huge weight that lies in a file.
std::size_t tensor_weight(const Datum& datum) {
  constexpr std::size_t kElementsPerStep = 64;
  constexpr std::size_t kMost = limits::kSteps / 100;
  if (!datum.is(Datum::Kind::Tensor)) return 0;
  return std::min(datum.as_tensor().size() / kElementsPerStep, kMost);
}

void check_arity(std::string_view name, std::size_t least, std::size_t most, std::size_t given) {
  if (given >= least && given <= most) return;
  const std::string_view bound = least == most ? "" : given < least ? "at least " : "at most ";
  throw Error(fmt::format("{} takes {}{} arguments, not {}", name, bound,
                          given < least ? least : most, given));
}

Dim written_dim(const Datum& datum) {
  const Datum dim = unwrap_scalar(datum);
  if (dim.is(Datum::Kind::Int) && dim.as_int() < 0) {
    throw Error("a dim cannot be negative; write None for an unknown one");
  }
  return dim.as_dim();
}

void clear(const Target& target, std::span<Datum> frame) {
  if (target.parts.empty()) frame[target.slot] = Datum();
  for (const Target& part : target.parts) clear(part, frame);
}

/// The elements, with those that a `*rest` among the target's parts takes made into one list.
Datum gather_starred(const Target& target, Datum elements) {
  const std::optional<std::size_t> starred = target.starred;
  if (!starred || elements.is_unknown()) return elements;
  const List& all = elements.as_list();
  const std::size_t singles = target.parts.size() - 1;
  if (all.size() < singles) {
    throw Error(
        fmt::format("expected at least {} elements to unpack, found {}", singles, all.size()));
  }
  const std::span<const Datum> run = std::span(all).subspan(*starred, all.size() - singles);
  List pieces(all.data(), run.data());
  pieces.emplace_back(List(run.begin(), run.end()));
  pieces.insert(pieces.end(), run.data() + run.size(), all.data() + all.size());
  return pieces;
}

}  // namespace

void rethrow_at(const Span& span) {
  try {
    throw;
  } catch (const Skip&) {
    throw;
  } catch (const SourceError&) {
    throw;
  } catch (const std::bad_alloc&) {
    // A want of room is no fault of the rule or the node, and so may not become a skip.
    throw;
  } catch (const NoRoomToSpill&) {
    throw;
  } catch (const std::exception& error) {
    throw SourceError(span, error.what());
  } catch (...) {
    throw SourceError(span, "a builtin threw something that is not a std::exception");
  }
}

Datum property_of(const Graph& graph, const Datum& subject, Property property) {
  if (subject.is(Datum::Kind::Control)) {
    return property_of(graph, graph.target(subject.as_control()), property);
  }
  if (subject.is(Datum::Kind::Use)) {
    const UseId use = subject.as_use();
    return property_of(
        graph, property == Property::Type ? Datum(graph.value(use)) : Datum(graph.user(use)),
        property);
  }
  const bool is_value = subject.is(Datum::Kind::Value);
  const NodeId node = is_value ? graph.producer(subject.as_value()) : subject.as_node();
  if (property == Property::Device) return graph.device(node).str();
  if (property == Property::Name) {
    const bool is_unnamed = graph.name(node).empty() && graph.output(node);
    return is_unnamed ? graph.name(graph.output(node)) : graph.name(node);
  }
  if (is_value) return graph.type(subject.as_value());
  if (graph.outputs(node).size() == 1) return graph.type(graph.output(node));
  List types;
  for (const ValueId output : graph.outputs(node)) types.emplace_back(graph.type(output));
  return types;
}

Evaluator::LocalsReset::~LocalsReset() {
  for (const Expr& part : parts) {
    const bool binds =
        part.kind == Kind::Generator || part.kind == Kind::Parameter || part.kind == Kind::Let;
    if (binds) clear(part.target, frame);
  }
}

Evaluator::Evaluator(detail::Caller caller)
    : caller_(caller), graph_(caller.session != nullptr ? &caller.session->graph() : nullptr) {}

void Evaluator::review_steps(const Span& span) {
  const std::size_t now = tensor_steps();
  step_limit_ -= std::min(step_limit_, now - tensor_steps_.value_or(now));
  tensor_steps_ = now;
  next_review_ = steps_ + kStepsPerReview;
  if (steps_ <= step_limit_) return;
  throw SourceError(span,
                    fmt::format("this takes more than the limit of {} steps", limits::kSteps));
}

void Evaluator::refuse_depth(const Span& span) {
  throw SourceError(
      span, fmt::format("recursion nests expressions past the limit of {}", limits::kDepth));
}

template <class Use>
auto Evaluator::with_value(const Expr& expr, const Use& use) {
  const Datum* const known = in_place(expr);
  const Datum made = known != nullptr ? Datum() : evaluate_compound(expr);
  return use(known != nullptr ? *known : made);
}

template <class Work>
auto Evaluator::nested(const Expr& expr, const Work& work) {
  if (depth_ >= limits::kDepth) refuse_depth(expr.span);
  const Scoped deeper(depth_, depth_ + 1);
  charge(1, expr.span);
  return at_place(expr.span, work);
}

Datum Evaluator::evaluate_compound(const Expr& expr) {
  return nested(expr,
                [&] { return expr.kind == Kind::Builtin ? call_builtin(expr) : compute(expr); });
}

Truth Evaluator::test(const Expr& expr) {
  if (expr.kind == Kind::And || expr.kind == Kind::Or) {
    return nested(expr, [&] { return test_all(expr, to_truth(expr.kind == Kind::Or)); });
  }
  const bool is_comparison = expr.kind == Kind::Compare && expr.operators.size() == 1;
  const Datum value =
      is_comparison ? nested(expr, [&] { return compare_two(expr); }) : evaluate(expr);
  return value.is(Datum::Kind::Bool) ? to_truth(value.as_bool()) : truth(value);
}

// As `logical`.
Truth Evaluator::test_all(const Expr& expr, Truth decisive) {
  Truth otherwise = to_truth(decisive == Truth::False);
  for (const Expr& operand : expr.operands) {
    const Truth verdict = test(operand);
    if (verdict == decisive) return verdict;
    if (verdict == Truth::Unknown) otherwise = verdict;
  }
  return otherwise;
}

Datum Evaluator::compare_two(const Expr& expr) {
  const Operator op = expr.operators[0];
  return with_value(expr.operands[0], [&](const Datum& left) {
    return with_value(expr.operands[1], [&](const Datum& right) -> Datum {
      if (op == Operator::Equal && left.is(Datum::Kind::Int) && right.is(Datum::Kind::Int)) {
        return left.as_int() == right.as_int();
      }
      charge(comparison_weight(op, left, right), expr.span);
      return apply(graph_, op, left, right);
    });
  });
}

Datum Evaluator::compute(const Expr& expr) {
  const auto operand = [&](std::size_t index) { return evaluate(expr.operands[index]); };
  const auto charged = [&](Datum made) {
    if (!made.is_lazy()) charge(weight(made), expr.span);
    return made;
  };
  switch (expr.kind) {
    case Kind::List: return list(expr);
    case Kind::Format: return charged(format(expr));
    case Kind::Negate: {
      const Datum value = operand(0);
      const bool is_endpoint = value.is(Datum::Kind::Value) || value.is(Datum::Kind::Node);
      return negate(is_endpoint ? Datum(detail::to_tensor(caller_, value)) : value);
    }
    case Kind::Not: {
      const Truth value = test(expr.operands[0]);
      return value == Truth::Unknown ? Datum::unknown() : Datum(value == Truth::False);
    }
    case Kind::And: return logical(expr, Truth::False);
    case Kind::Or: return logical(expr, Truth::True);
    case Kind::Binary: {
      const Datum left = operand(0);
      return charged(apply(graph_, expr.operators[0], left, operand(1)));
    }
    case Kind::Compare: return expr.operators.size() == 1 ? compare_two(expr) : compare(expr);
    case Kind::Conditional: {
      const Truth condition = test(expr.operands[0]);
      return condition == Truth::Unknown ? Datum::unknown()
                                         : operand(condition == Truth::True ? 1 : 2);
    }
    case Kind::Index: {
      const Datum sequence = operand(0);
      if (sequence.is(Datum::Kind::DType)) {
        return Type::tensor(sequence.as_dtype(), std::vector{written_dim(operand(1))});
      }
      if (sequence.is(Datum::Kind::String)) charge(weight(sequence), expr.span);
      return subscript(graph_, sequence, operand(1));
    }
    case Kind::Slice: {
      Arguments parts;
      append_all(expr.operands, parts);
      return charged(slice(graph_, parts[0], parts[1], parts[2], parts[3]));
    }
    case Kind::TensorType: return tensor_type(expr);
    case Kind::Attribute: return attribute(expr);
    case Kind::Comprehension: {
      List results;
      return generate(expr, 1, results) ? Datum(std::move(results)) : Datum::unknown();
    }
    case Kind::Call: return call_function(expr);
    case Kind::Op: return call_op(expr);
    case Kind::Cached: return cached(expr);
    case Kind::Graph: return new_graph(expr);
    default: throw Error("this cannot stand here");
  }
}

template <class Data>
bool Evaluator::append(const Expr& expr, Data& data) {
  if (expr.kind != Kind::Splice) {
    data.push_back(evaluate(expr));
    return true;
  }
  const Datum sequence = evaluate(expr.operands[0]);
  const Datum spliced = at_place(expr.span, [&] { return elements(graph_, sequence); });
  if (spliced.is_unknown()) return false;
  check_list_size(data.size() + spliced.as_list().size());
  charge(spliced.as_list().size(), expr.span);
  data.insert(data.end(), spliced.as_list().begin(), spliced.as_list().end());
  return true;
}

template <class Data>
bool Evaluator::append_all(std::span<const Expr> exprs, Data& data) {
  return std::ranges::all_of(exprs, [&](const Expr& expr) { return append(expr, data); });
}

Datum Evaluator::list(const Expr& expr) {
  List data;
  data.reserve(expr.operands.size());
  return append_all(expr.operands, data) ? Datum(std::move(data)) : Datum::unknown();
}

Datum Evaluator::format(const Expr& expr) {
  std::string text;
  for (const Expr& part : expr.operands) {
    const Datum value = evaluate(part);
    if (value.is_unknown()) return Datum::unknown();
    text += str(graph_, value);
    check_list_size(text.size());
  }
  return text;
}

// An operand that settles the matter does so even after an unknown one.
Datum Evaluator::logical(const Expr& expr, Truth decisive) {
  bool met_unknown = false;
  Datum value;
  for (const Expr& operand : expr.operands) {
    value = evaluate(operand);
    const Truth verdict = truth(value);
    if (verdict == decisive) return value;
    met_unknown |= verdict == Truth::Unknown;
  }
  return met_unknown ? Datum::unknown() : value;
}

Datum Evaluator::compare(const Expr& expr) {
  bool met_unknown = false;
  Datum left = evaluate(expr.operands[0]);
  for (std::size_t i = 0; i < expr.operators.size(); ++i) {
    Datum right = evaluate(expr.operands[i + 1]);
    charge(comparison_weight(expr.operators[i], left, right), expr.span);
    const Datum result = apply(graph_, expr.operators[i], left, right);
    const Truth verdict = truth(result);
    if (verdict == Truth::False) return false;
    met_unknown |= verdict == Truth::Unknown;
    left = std::move(right);
  }
  return met_unknown ? Datum::unknown() : Datum(true);
}

Datum Evaluator::tensor_type(const Expr& expr) {
  Arguments parts;
  if (!append_all(expr.operands, parts) || parts[0].is_unknown()) return Datum::unknown();
  // `c[i, j]` is spelt like a type, and only the value tells them apart.
  if (parts[0].is(Datum::Kind::Tensor)) {
    Datum element = parts[0];
    for (std::size_t i = 1; i < parts.size(); ++i) {
      if (parts[i].is(Datum::Kind::List)) throw Error("one of several indices cannot be a list");
      element = subscript(graph_, element, parts[i]);
    }
    return element;
  }
  std::vector<Dim> dims;
  dims.reserve(parts.size());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    dims.push_back(written_dim(parts[i]));
  }
  return Type::tensor(parts[0].as_dtype(), dims);
}

Datum Evaluator::attribute(const Expr& expr) {
  const Datum subject = evaluate(expr.operands[0]);
  if (subject.is_unknown()) return Datum::unknown();
  if (expr.property != Property::None) {
    return property_of(detail::session_of(caller_).graph(), subject, expr.property);
  }
  if (subject.is(Datum::Kind::Map)) {
    const Datum* const entry = subject.as_map().find(graph_, expr.name.str());
    return entry != nullptr ? *entry : Datum();
  }
  if (subject.is(Datum::Kind::Dict) || subject.is(Datum::Kind::Function)) {
    const Datum* const entry =
        find(subject.is(Datum::Kind::Dict) ? subject.as_dict() : subject.as_function().attributes,
             expr.name);
    return entry != nullptr ? *entry : Datum();
  }
  const NodeId node = detail::to_node(caller_, subject);
  return graph_->attribute(node, expr.name);
}

void Evaluator::unpack(const Target& target, const Datum& value,
                       Callback<void(Slot, const Datum&)> store) {
  if (target.parts.empty()) return store(target.slot, value);
  const Datum pieces =
      at_place(target.span, [&] { return gather_starred(target, elements(graph_, value)); });
  if (target.starred) charge(weight(value), target.span);
  if (!pieces.is_unknown() && pieces.as_list().size() != target.parts.size()) {
    throw SourceError(target.span, fmt::format("expected {} elements to unpack, found {}",
                                               target.parts.size(), pieces.as_list().size()));
  }
  for (std::size_t i = 0; i < target.parts.size(); ++i) {
    unpack(target.parts[i], pieces.is_unknown() ? pieces : pieces.as_list()[i], store);
  }
}

// False if which elements there are depends on an unknown.
bool Evaluator::generate(const Expr& comprehension, std::size_t position, List& results) {
  if (position == comprehension.operands.size()) {
    check_list_size(results.size() + 1);
    results.push_back(evaluate(comprehension.operands[0]));
    return true;
  }
  const Scoped deeper(depth_, depth_ + 1);
  const Expr& clause = comprehension.operands[position];
  const Datum value = evaluate(clause.operands[0]);
  if (clause.kind == Kind::Filter) {
    const Truth verdict = truth(value);
    return verdict == Truth::True ? generate(comprehension, position + 1, results)
                                  : verdict == Truth::False;
  }
  const Datum items = at_place(clause.operands[0].span, [&] { return elements(graph_, value); });
  if (items.is_unknown()) return false;
  charge(items.as_list().size(), clause.span);
  if (results.empty()) results.reserve(items.as_list().size());
  const LocalsReset reset{{&clause, 1}, frame_};
  return std::ranges::all_of(items.as_list(), [&](const Datum& item) {
    unpack(clause.target, item, [this](Slot slot, const Datum& piece) { frame_[slot] = piece; });
    return generate(comprehension, position + 1, results);
  });
}

Datum Evaluator::call(const Function& function, std::span<Datum> arguments) {
  check_arity(function.name, function.parameter_count, function.parameter_count, arguments.size());
  if (calls_ >= limits::kRecursion) {
    throw Error(fmt::format("the recursion of {} passes the limit of {} calls", function.name,
                            limits::kRecursion));
  }
  Arguments slots(std::max(function.slot_count, arguments.size()));
  std::ranges::move(arguments, slots.begin());
  const Scoped nested(calls_, calls_ + 1);
  const Scoped frame(frame_, std::span<Datum>(slots.data(), slots.size()));
  return evaluate(function.body);
}

Datum Evaluator::call_function(const Expr& expr) {
  Arguments arguments;
  if (!append_all(expr.operands, arguments)) return Datum::unknown();
  return call(*expr.function, {arguments.data(), arguments.size()});
}

Datum Evaluator::call_builtin(const Expr& expr) {
  // Most calls have one argument or none, which need not be gathered.
  if (expr.operands.empty()) return invoke(expr, {});
  if (expr.operands.size() == 1 && expr.operands[0].kind != Kind::Splice) {
    return with_value(expr.operands[0], [&](const Datum& only) {
      return invoke(expr, {&only, 1});
    });
  }
  Arguments arguments;
  if (!append_all(expr.operands, arguments)) return Datum::unknown();
  return invoke(expr, {arguments.data(), arguments.size()});
}

Datum Evaluator::invoke(const Expr& expr, std::span<const Datum> arguments) {
  const detail::Builtin& builtin = *expr.builtin;
  const std::vector<detail::Parameter>& parameters = builtin.parameters;
  if (arguments.size() != parameters.size()) {
    std::size_t least = parameters.size();
    while (least > 0 && parameters[least - 1].optional) --least;
    const bool has_rest = !parameters.empty() && parameters.back().rest;
    check_arity(builtin.name, least, has_rest ? SIZE_MAX : parameters.size(), arguments.size());
  }
  // A builtin is taken to walk what it is given. Loops ask for lengths all the time, at no cost.
  std::size_t work = 0;
  for (const Datum& argument : arguments) work += weight(argument);
  if (work > 0 && builtin.name != "len") charge(work, expr.span);
  Datum result = builtin.call(caller_, arguments);

  // Only within the attempt: passing weights around is no sign that rules never settle.
  std::size_t presumed = tensor_weight(result);
  for (std::size_t i = 0; i < std::min(arguments.size(), parameters.size()); ++i) {
    if (parameters[i].kind != Datum::Kind::Type) presumed += tensor_weight(arguments[i]);
  }
  step_limit_ -= std::min(step_limit_, presumed);
  if (!result.is_lazy()) charge(weight(result), expr.span);
  return result;
}

Datum Evaluator::call_op(const Expr& expr) {
  OpCall call(caller_, expr.name);
  Arguments operands;
  for (const Expr& argument : expr.operands) {
    if (argument.kind == Kind::Keyword || argument.kind == Kind::KeywordSplice) {
      Datum value = evaluate(argument.operands[0]);
      at_place(argument.span, [&] {
        if (argument.kind == Kind::KeywordSplice) return call.offer_attributes(value);
        if (argument.property != Property::None) return call.set(argument.property, value);
        call.set(argument.name, std::move(value));
      });
    } else if (!append(argument, operands)) {
      operands.push_back(Datum::unknown());
    }
  }
  return call.build({operands.data(), operands.size()});
}

Datum evaluate_constant(const Expr& expr, std::size_t slot_count) {
  List slots(slot_count);
  Evaluator evaluator({});
  evaluator.use_frame(slots);
  try {
    return evaluator.evaluate(expr);
  } catch (const Skip& skip) {
    throw SourceError(expr.span, skip.what());
  }
}

}  // namespace regraft
