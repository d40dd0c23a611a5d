#include "engine/match/matcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/graph/op_meaning.h"
#include "engine/graph/op_table.h"
#include "engine/match/constants.h"
#include "engine/match/mismatch.h"
#include "engine/support/scoped.h"
#include "regraft/edge_lists.h"
#include "regraft/graph.h"

namespace regraft {
namespace {

using Kind = Pattern::Kind;

bool is_wrapper(const Pattern& pattern) {
  return pattern.kind == Kind::As || pattern.kind == Kind::Optional ||
         pattern.kind == Kind::Alternatives;
}

bool selects_output(const Pattern& pattern) {
  return is_wrapper(pattern) ? std::ranges::any_of(pattern.parts, selects_output)
                             : pattern.kind == Kind::Output;
}

bool may_be_empty(const Pattern& pattern) {
  return pattern.kind == Kind::Run || pattern.kind == Kind::Optional;
}

Attributes attributes_not_named(const Attributes& attributes, std::span<const Pattern> keywords) {
  Attributes rest = attributes;
  std::erase_if(rest, [&](const Attribute& attribute) {
    return std::ranges::any_of(keywords, [&](const Pattern& keyword) {
      return keyword.kind == Kind::Keyword && keyword.property == Property::None &&
             keyword.name == attribute.name;
    });
  });
  return rest;
}

}  // namespace

bool names_node(const Pattern& pattern) {
  return is_wrapper(pattern) ? std::ranges::all_of(pattern.parts, names_node)
                             : pattern.kind == Kind::Op;
}

std::span<const Pattern> operand_patterns(const Pattern& op) {
  std::size_t count = op.parts.size();
  while (count > 0 && (op.parts[count - 1].kind == Kind::Keyword ||
                       op.parts[count - 1].kind == Kind::KeywordRest)) {
    --count;
  }
  return std::span(op.parts).first(count);
}

bool Matcher::match_root(const Pattern& pattern, NodeId node, Next next) {
  if (recorder_ == nullptr) {
    PatternCode& code = codes_.try_emplace(&pattern, pattern).first->second;
    code.registers[PatternCode::kRoot].node = node;
    if (!code.instructions.empty()) return run(code, 0, next);
  }
  if (!selects_output(pattern)) return match(pattern, node, {node}, next);
  return std::ranges::any_of(graph_.outputs(node),
                             [&](ValueId output) { return match(pattern, output, {node}, next); });
}

bool Matcher::match(const Pattern& pattern, const Datum& subject, const Place& place, Next next) {
  if (depth_ >= limits::kDepth) {
    throw SourceError(pattern.span, fmt::format("the pattern has more than the limit of {} parts",
                                                limits::kDepth));
  }
  const Scoped deeper(depth_, depth_ + 1);
  evaluator_.charge(1, pattern.span);

  switch (pattern.kind) {
    case Kind::Any: return subject.is_none() ? miss(pattern, subject, place) : next();
    case Kind::Bind:
      return subject.is_none() ? miss(pattern, subject, place)
                               : bind(pattern, subject, place, next);
    case Kind::As: return match_as(pattern, subject, place, next);
    case Kind::Optional:
      return subject.is_none() ? match_absent(pattern.parts[0], place, next)
                               : match(pattern.parts[0], subject, place, next);
    case Kind::Alternatives:
      return std::ranges::any_of(
          pattern.parts, [&](const Pattern& part) { return match(part, subject, place, next); });
    case Kind::Op: return match_op(pattern, subject, place, next);
    case Kind::Output: return match_output(pattern, subject, place, next);
    case Kind::List: return match_list(pattern, subject, place, next);
    case Kind::Equal:
    case Kind::Near:
      return matches_literal(graph_, pattern, subject) ? next() : miss(pattern, subject, place);
    case Kind::Splat: return match_splat(pattern, subject, place, next);
    case Kind::Constant: {
      const std::optional<Tensor> tensor = tensor_of(graph_, subject);
      if (!tensor) return miss(pattern, subject, place);
      return match(pattern.parts[0], *tensor, place, [&] {
        return pattern.parts.size() == 1 ? next()
                                         : match(pattern.parts[1], tensor->dtype(), place, next);
      });
    }
    default: throw SourceError(pattern.span, "this pattern cannot stand here");
  }
}

bool Matcher::is_same(const Datum& earlier, const Datum& subject) const {
  // Two tensors are the same only if their types are, which `equal` does not ask.
  return (earlier == subject && !subject.is_unknown()) ||
         (!subject.is(Datum::Kind::Tensor) && equal(&graph_, earlier, subject) == Truth::True);
}

bool Matcher::bind(const Pattern& pattern, const Datum& subject, const Place& place, Next next) {
  const std::size_t mark = bindings_.mark();
  if (!unify(pattern.slot, subject)) return miss(pattern, subject, place);
  if (next()) return true;
  bindings_.undo(mark);
  return false;
}

bool Matcher::match_as(const Pattern& pattern, const Datum& subject, const Place& place,
                       Next next) {
  const Pattern& part = pattern.parts[0];
  return match(part, subject, place, [&] {
    const bool wants_node = subject.is(Datum::Kind::Value) && names_node(part);
    return bind(pattern, wants_node ? Datum(graph_.producer(subject.as_value())) : subject, place,
                next);
  });
}

// Only the name of the absent thing itself is tied to `None`; names within it stay free.
bool Matcher::match_absent(const Pattern& pattern, const Place& place, Next next) {
  const bool is_named = pattern.kind == Kind::Bind || pattern.kind == Kind::As;
  return is_named ? bind(pattern, Datum(), place, next) : next();
}

bool Matcher::match_op(const Pattern& pattern, const Datum& subject, const Place& place,
                       Next next) {
  NodeId node;
  if (subject.is(Datum::Kind::Node)) {
    node = subject.as_node();
  } else if (subject.is(Datum::Kind::Value) && graph_.position(subject.as_value()) == 0) {
    node = graph_.producer(subject.as_value());
  }
  if (!node || (graph_.op(node) != pattern.name && !pattern.name.empty()) ||
      graph_.is_hidden(node)) {
    return miss(pattern, subject, place);
  }
  if (!pattern.name.empty() && is_meaning_in_doubt(graph_, pattern.name)) {
    doubted_op_ = pattern.name;
    return false;
  }

  const std::span<const Pattern> operands = operand_patterns(pattern);
  Sequence sequence{.place = {node}, .size = present_operands(node)};
  if (sequence.size > operands.size() &&
      std::ranges::count(operands, Kind::Run, &Pattern::kind) == 0) {
    return miss_arity(pattern, node, operands.size(), sequence.size);
  }

  const std::span<const Pattern> keywords = std::span(pattern.parts).subspan(operands.size());
  const auto match_attributes = [&] { return match_keywords(keywords, 0, node, next); };
  const Next after_operands = keywords.empty() ? next : Next(match_attributes);
  matched_.push_back(node);
  if (match_sequence(operands, sequence, 0, after_operands)) return true;
  sequence.swapped = sequence.size == 2 && is_worth_swapping(node, graph_.op_info(graph_.op(node)));
  if (sequence.swapped && match_sequence(operands, sequence, 0, after_operands)) return true;
  matched_.pop_back();
  return false;
}

bool Matcher::match_output(const Pattern& pattern, const Datum& subject, const Place& place,
                           Next next) {
  ValueId value;
  if (subject.is(Datum::Kind::Value)) value = subject.as_value();
  if (subject.is(Datum::Kind::Node)) value = graph_.output(subject.as_node());
  if (!value) return miss(pattern, subject, place);
  const Pattern& index = pattern.parts[1];
  return match(pattern.parts[0], graph_.producer(value), place, [&] {
    if (index.kind != Kind::Equal || !index.value.is(Datum::Kind::Int)) {
      return match(index, graph_.position(value), place, next);
    }
    const std::int64_t wanted = index.value.as_int();
    const auto count = static_cast<std::int64_t>(graph_.outputs(graph_.producer(value)).size());
    return std::cmp_equal(wanted < 0 ? wanted + count : wanted, graph_.position(value))
               ? next()
               : miss(pattern, subject, place);
  });
}

bool Matcher::match_keywords(std::span<const Pattern> all, std::size_t index, NodeId node,
                             Next next) {
  if (index == all.size()) return next();
  const Pattern& keyword = all[index];
  const Place place{node, &keyword};
  const auto rest = [&] { return match_keywords(all, index + 1, node, next); };
  if (keyword.kind == Kind::KeywordRest) {
    return bind(keyword, attributes_not_named(graph_.attributes(node), all), place, rest);
  }
  return match(keyword.parts[0],
               keyword.property == Property::None ? graph_.attribute(node, keyword.name)
                                                  : property_of(graph_, node, keyword.property),
               place, rest);
}

bool Matcher::match_list(const Pattern& pattern, const Datum& subject, const Place& place,
                         Next next) {
  const bool has_run = std::ranges::count(pattern.parts, Kind::Run, &Pattern::kind) > 0;
  Datum list = subject;
  if (const std::optional<Tensor> tensor = tensor_of(graph_, subject);
      tensor && !tensor->shape().empty() &&
      (has_run || std::cmp_less_equal(tensor->shape()[0], pattern.parts.size()))) {
    list = elements(&graph_, *tensor);
  }
  if (!list.is(Datum::Kind::List)) return miss(pattern, subject, place);
  const std::size_t size = list.as_list().size();
  const std::size_t least =
      pattern.parts.size() - std::ranges::count_if(pattern.parts, may_be_empty);
  if (size < least || (!has_run && size > pattern.parts.size()))
    return miss(pattern, subject, place);
  // As a whole, since "perm is [1, 0], not [0, 1]" says more than a miss at one element.
  if (std::cmp_equal(std::ranges::count(pattern.parts, Kind::Equal, &Pattern::kind),
                     pattern.parts.size())) {
    const auto accepts = [this](const Pattern& part, const Datum& item) {
      return matches_literal(graph_, part, item);
    };
    return std::ranges::equal(pattern.parts, list.as_list(), accepts)
               ? next()
               : miss(pattern, subject, place);
  }
  return match_sequence(pattern.parts, {place, &list.as_list(), size}, 0, next);
}

Datum Matcher::element(const Sequence& sequence, std::size_t index) const {
  if (index >= sequence.size) return {};
  if (sequence.list != nullptr) return (*sequence.list)[index];
  return graph_.operand(sequence.place.node, sequence.swapped ? 1 - index : index);
}

Datum Matcher::slice_of(const Sequence& sequence, std::size_t first, std::size_t count) const {
  if (sequence.list == nullptr && !sequence.swapped) {
    return operand_list(graph_, sequence.place.node, first, count);
  }
  List items;
  items.reserve(count);
  for (std::size_t i = 0; i < count; ++i) items.push_back(element(sequence, first + i));
  return items;
}

bool Matcher::match_sequence(std::span<const Pattern> parts, const Sequence& sequence,
                             std::size_t at, Next next) {
  if (parts.empty()) return at >= sequence.size && next();
  if (parts[0].kind == Kind::Run) return match_run(parts, sequence, at, next);
  Place place = sequence.place;
  if (sequence.list == nullptr) place.operand = sequence.swapped && at < 2 ? 1 - at : at;
  if (parts.size() == 1 && at + 1 >= sequence.size) {
    return match(parts[0], element(sequence, at), place, next);
  }
  return match(parts[0], element(sequence, at), place,
               [&] { return match_sequence(parts.subspan(1), sequence, at + 1, next); });
}

// Shortest first. The run's list is made only once the parts after it have matched, so that
// sliding a pattern along n operands is linear.
bool Matcher::match_run(std::span<const Pattern> parts, const Sequence& sequence, std::size_t at,
                        Next next) {
  const Pattern& run = parts[0].parts[0];
  const std::span<const Pattern> rest = parts.subspan(1);
  const std::size_t required = rest.size() - std::ranges::count_if(rest, may_be_empty);
  const std::size_t left = sequence.size - std::min(at, sequence.size);
  if (left < required)
    return miss_arity(parts[0], sequence.place.node, at + required, sequence.size);

  const std::size_t longest = left - required;
  const Scoped deeper(depth_, depth_ + 1);
  for (std::size_t length = required == rest.size() ? longest : 0; length <= longest; ++length) {
    const auto match_elements = [&] {
      if (run.kind == Kind::Any) return next();
      const Datum items = slice_of(sequence, at, length);
      if (!items.is_lazy()) evaluator_.charge(length, run.span);
      return match(run, items, sequence.place, next);
    };
    evaluator_.charge(1, run.span);
    if (match_sequence(rest, sequence, at + length, match_elements)) return true;
  }
  return false;
}

bool Matcher::match_splat(const Pattern& pattern, const Datum& subject, const Place& place,
                          Next next) {
  const std::optional<Tensor> tensor = tensor_of(graph_, subject);
  if (!tensor || tensor->size() == 0 || !tensor->is_numeric()) return miss(pattern, subject, place);
  const Pattern& part = pattern.parts[0];
  return match(part, element_tensor(*tensor, 0), place, [&] {
    const std::size_t mark = bindings_.mark();
    const bool is_real = is_float(tensor->dtype());
    for (std::size_t i = 1; i < tensor->size(); ++i) {
      const bool repeats = is_real ? tensor->double_at(i) == tensor->double_at(i - 1)
                                   : tensor->int_at(i) == tensor->int_at(i - 1);
      if (repeats) continue;
      const bool accepted = match(part, element_tensor(*tensor, i), place, [] { return true; });
      bindings_.undo(mark);
      if (!accepted) return false;
    }
    return next();
  });
}

bool Matcher::miss_arity(const Pattern& pattern, NodeId node, std::size_t wanted,
                         std::size_t found) {
  if (recorder_ == nullptr) return false;
  recorder_->offer(progress() - 1, [&] {
    return Miss{pattern.span, node,
                fmt::format("{} has {} operands, not {}", graph_.op(node).str(), found, wanted)};
  });
  return false;
}

void Matcher::record(const Pattern& pattern, const Datum& subject, const Place& place) {
  const bool is_root = place.keyword == nullptr && place.operand == kNoOperand;
  recorder_->offer(is_root && matched_.empty() ? 0 : progress() - 2, [&] {
    std::string role = "the node";
    if (place.keyword != nullptr) {
      const std::string_view text = place.keyword->span.text();
      role =
          place.keyword->name.empty() ? text.substr(0, text.find('=')) : place.keyword->name.str();
    } else if (!is_root) {
      role = fmt::format("operand {} of {}", place.operand, graph_.op(place.node).str());
    }
    return Miss{pattern.span, place.node, describe_mismatch(graph_, pattern, subject, role)};
  });
}

}  // namespace regraft
