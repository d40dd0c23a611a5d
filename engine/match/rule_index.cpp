#include "engine/match/rule_index.h"

#include <algorithm>
#include <cmath>

#include "engine/match/matcher.h"

namespace regraft {
namespace {

using Kind = Pattern::Kind;

/// Below this many rules, trying them is cheaper than reading a constant.
constexpr std::size_t kWorthSifting = 4;

std::size_t op_depth(const Pattern& pattern) {
  std::size_t deepest = 0;
  for (const Pattern& part : pattern.parts) deepest = std::max(deepest, op_depth(part));
  return deepest + (pattern.kind == Kind::Op ? 1 : 0);
}

/// Whether every way to match the pattern needs a particular op.
bool requires_op(const Pattern& pattern) {
  switch (pattern.kind) {
    case Kind::Op: return !pattern.name.empty();
    case Kind::As:
    case Kind::Output: return requires_op(pattern.parts[0]);
    case Kind::Alternatives: return std::ranges::all_of(pattern.parts, requires_op);
    default: return false;
  }
}

bool is_number(const Pattern& pattern) {
  return pattern.kind == Kind::Equal && pattern.value.is_number() &&
         !std::isnan(pattern.value.as_float());
}

void add_number(const Pattern& op, RuleKey& key) {
  for (const Pattern& part : op.parts) {
    const bool is_attribute = part.kind == Kind::Keyword && part.property == Property::None;
    const Pattern& wanted = is_attribute ? part.parts[0] : part;
    if (!is_number(wanted)) continue;
    key.number = wanted.value.as_float();
    key.attribute = is_attribute ? part.name : Symbol();
    return;
  }
}

/// For a pattern that requires an op. `key` has the `level` ops above it.
void append_keys(const Pattern& pattern, RuleKey key, std::size_t level,
                 std::vector<RuleKey>& keys) {
  if (pattern.kind == Kind::Alternatives) {
    for (const Pattern& part : pattern.parts) append_keys(part, key, level, keys);
    return;
  }
  if (pattern.kind != Kind::Op) return append_keys(pattern.parts[0], key, level, keys);

  key.ops[level++] = pattern.name;
  const Pattern* deepest = nullptr;
  for (const Pattern& operand : operand_patterns(pattern)) {
    if (requires_op(operand) && (deepest == nullptr || op_depth(operand) > op_depth(*deepest))) {
      deepest = &operand;
    }
  }
  if (deepest != nullptr && level < key.ops.size()) return append_keys(*deepest, key, level, keys);
  add_number(pattern, key);
  // Alternatives that differ only off this path give one key.
  if (keys.empty() || keys.back() != key) keys.push_back(key);
}

}  // namespace

RuleOutline outline_of(const Rule& rule) {
  const Pattern& pattern = rule.clauses[0].pattern;
  RuleOutline outline{.name = rule.name,
                      .depth = op_depth(pattern),
                      .rule = [&rule]() -> const Rule& { return rule; }};
  if (requires_op(pattern)) append_keys(pattern, {}, 0, outline.keys);
  return outline;
}

RuleIndex::RuleIndex(std::span<const RuleOutline* const> rules) {
  for (std::uint32_t position = 0; position < rules.size(); ++position) {
    const RuleOutline& rule = *rules[position];
    depth_ = std::max(depth_, rule.depth);
    if (rule.keys.empty()) anywhere_.push_back(position);
    for (const RuleKey& key : rule.keys) file(key, position);
  }
  for (Branch& branch : branches_) {
    for (Sieve& sieve : branch.sieves) std::ranges::sort(sieve.entries);
  }
}

std::uint32_t RuleIndex::branch_for(std::uint32_t parent, Symbol op) {
  const auto fresh = static_cast<std::uint32_t>(branches_.size());
  if (parent == kNone) {
    if (root(op) != kNone) return root(op);
    roots_.resize(std::max<std::size_t>(roots_.size(), op.id() + 1), kNone);
    roots_[op.id()] = fresh;
  } else {
    if (const std::uint32_t child = branches_[parent].child(op); child != kNone) return child;
    branches_[parent].operands.emplace_back(op, fresh);
  }
  branches_.emplace_back();
  return fresh;
}

void RuleIndex::file(const RuleKey& key, std::uint32_t rule) {
  std::uint32_t place = kNone;
  for (const Symbol op : key.ops) {
    if (!op.empty()) place = branch_for(place, op);
  }
  Branch& branch = branches_[place];
  branch.has_own_rules = true;
  if (!key.number) return branch.rules.push_back(rule);
  auto sieve = std::ranges::find(branch.sieves, key.attribute, &Sieve::attribute);
  if (sieve == branch.sieves.end()) sieve = branch.sieves.insert(sieve, {key.attribute});
  sieve->entries.emplace_back(*key.number, rule);
}

void RuleIndex::find(const Graph& graph, NodeId node, std::vector<std::uint32_t>& found) const {
  found.clear();
  if (!anywhere_.empty()) found = anywhere_;
  if (const std::uint32_t branch = root(graph.op(node)); branch != kNone) {
    collect(graph, node, branches_[branch], found);
  }
  if (found.size() < 2) return;
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
}

void RuleIndex::collect(const Graph& graph, NodeId node, const Branch& branch,
                        std::vector<std::uint32_t>& found) const {
  if (branch.has_own_rules) {
    for (const std::uint32_t rule : branch.rules) found.push_back(rule);
    for (const Sieve& sieve : branch.sieves) sift(graph, node, sieve, found);
    if (branch.operands.empty()) return;
  }
  NodeId previous;
  for (const UseId use : graph.operands(node)) {
    if (!graph.value(use)) continue;
    const NodeId producer = graph.producer(graph.value(use));
    if (std::exchange(previous, producer) == producer) continue;
    if (const std::uint32_t child = branch.child(graph.op(producer)); child != kNone) {
      collect(graph, producer, branches_[child], found);
    }
  }
}

void RuleIndex::sift(const Graph& graph, NodeId node, const Sieve& sieve,
                     std::vector<std::uint32_t>& found) {
  const auto take = [&](const auto& entries) {
    for (const auto& [number, rule] : entries) found.push_back(rule);
  };
  // Rounding keeps the order, so the numbers that round to one value stand together.
  const auto take_equal = [&](double value, DType dtype) {
    if (std::isnan(value)) return;
    const auto rounded = [&](const auto& entry) { return round_to(dtype, entry.first); };
    take(std::span(std::ranges::lower_bound(sieve.entries, value, {}, rounded),
                   std::ranges::upper_bound(sieve.entries, value, {}, rounded)));
  };
  if (sieve.entries.size() < kWorthSifting) return take(sieve.entries);

  if (!sieve.attribute.empty()) {
    const Datum value = graph.attribute(node, sieve.attribute);
    if (value.is(Datum::Kind::Tensor)) take(sieve.entries);
    if (value.is_number())
      take_equal(value.as_float(), value.is_single() ? DType::F32 : DType::F64);
    return;
  }
  for (const UseId use : graph.operands(node)) {
    const auto tensor = graph.value(use) ? graph.constant(graph.value(use)) : std::nullopt;
    if (tensor && tensor->shape().empty() && tensor->is_numeric()) {
      take_equal(tensor->double_at(0), tensor->dtype());
    }
  }
}

}  // namespace regraft
