// Functions that make lists and dicts, and look into them.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "builtin/core/arguments.h"
#include "builtin/core/core.h"
#include "regraft/characters.h"
#include "regraft/dict.h"
#include "regraft/limits.h"
#include "regraft/operators.h"
#include "regraft/tensor_math.h"

namespace regraft::builtin {
namespace {

using Kind = Datum::Kind;

Datum length(const Operand& operand) {
  const Datum sequence = operand.data();
  if (sequence.is(Kind::String)) return count_characters(sequence.as_string());
  if (sequence.is(Kind::Tensor) && !sequence.as_tensor().shape().empty()) {
    return sequence.as_tensor().shape()[0];
  }
  if (sequence.is(Kind::Map)) return sequence.as_map().entries().size();
  const Datum all = elements(operand.graph, sequence);
  return all.is_unknown() ? all : Datum(all.list_size());
}

Datum range(Rest arguments) {
  const std::size_t given = arguments.arguments.size();
  if (given < 1 || given > 3) throw Error(fmt::format("takes 1 to 3 arguments, not {}", given));
  if (std::ranges::any_of(arguments.arguments, is_indefinite)) return Datum::unknown();
  const auto argument = [&](std::size_t i) {
    return unwrap_scalar(arguments.arguments[i]).as_int();
  };
  const std::int64_t start = given > 1 ? argument(0) : 0;
  const std::int64_t stop = argument(given > 1 ? 1 : 0);
  const std::int64_t step = given > 2 ? argument(2) : 1;
  if (step == 0) throw Error("a range's step cannot be zero");
  if (step > 0 ? start >= stop : start <= stop) return List();
  // Unsigned arithmetic is exact here, even across the whole span of an int.
  const std::uint64_t first = start;
  const std::uint64_t stride = step;
  const std::size_t count =
      1 + (step > 0 ? (stop - first - 1) / stride : (first - stop - 1) / -stride);
  check_list_size(count);
  List numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = first + i * stride;
  return numbers;
}

Datum reversed(const Sequence& sequence) {
  return List(std::make_reverse_iterator(sequence.end()),
              std::make_reverse_iterator(sequence.begin()));
}

Datum sorted(const Sequence& sequence, std::optional<bool> reverse) {
  List result(sequence.begin(), sequence.end());
  bool known = true;
  // Unlike std::sort, a merge sort stays in bounds when NaNs or unknowns break the ordering.
  std::ranges::stable_sort(result, [&](const Datum& a, const Datum& b) {
    const auto order = compare(sequence.graph(), a, b);
    known &= order.has_value();
    return order ==
           (reverse.value_or(false) ? std::partial_ordering::greater : std::partial_ordering::less);
  });
  return known ? Datum(std::move(result)) : Datum::unknown();
}

Datum zip(const Sequence& first, Rest others) {
  std::vector<Sequence> columns{first};
  for (const Datum& other : others.arguments) {
    if (other.is_unknown()) return other;
    columns.emplace_back(Operand{first.graph(), other});
  }
  const std::size_t count = std::ranges::min(columns, {}, &Sequence::size).size();
  check_list_size(count * columns.size());
  List rows(count);
  for (std::size_t i = 0; i < count; ++i) {
    List row(columns.size());
    std::ranges::transform(columns, row.begin(), [&](const Sequence& column) { return column[i]; });
    rows[i] = std::move(row);
  }
  return rows;
}

Datum enumerate(const Sequence& sequence, std::optional<std::int64_t> start) {
  List pairs(sequence.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] = List{apply(nullptr, Operator::Add, start.value_or(0), i), sequence[i]};
  }
  return pairs;
}

Datum unique(const Sequence& sequence) {
  List kept;
  std::unordered_multimap<std::size_t, const Datum*> seen;
  for (const Datum& element : sequence) {
    const std::size_t hash = loose_hash(sequence.graph(), element);
    const auto [first, last] = seen.equal_range(hash);
    const bool is_repeat = std::any_of(first, last, [&](const auto& entry) {
      return equal(sequence.graph(), *entry.second, element) == Truth::True;
    });
    if (is_repeat) continue;
    // A dynamic dim may or may not be a repeat of any other element.
    if (!kept.empty() && !(is_known(element) && is_known(kept.front()))) return Datum::unknown();
    if (equal(sequence.graph(), element, element) != Truth::False) seen.emplace(hash, &element);
    kept.push_back(element);
  }
  return kept;
}

Datum group_by(const Sequence& sequence, const Sequence& keys) {
  if (keys.size() != sequence.size()) throw Error("it takes one key for each element");
  if (!is_known(keys.datum())) return Datum::unknown();
  Dict positions;
  std::vector<List> groups;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Datum* const position = positions.find(keys.graph(), keys[i]);
    if (position != nullptr) {
      groups[position->as_int()].push_back(sequence[i]);
    } else {
      positions.assign(keys.graph(), keys[i], groups.size());
      groups.push_back({sequence[i]});
    }
  }
  return Datum::list_of(groups);
}

Datum to_list(const Sequence& sequence) { return sequence.datum(); }

Datum to_dict(const Operand& operand) {
  Datum pairs = operand.data();
  if (pairs.is(Kind::Dict) || pairs.is(Kind::Map) || pairs.is_unknown()) return pairs;
  Dict entries;
  for (const Datum& pair : pairs.as_list()) {
    if (pair.is_unknown()) return pair;
    if (pair.as_list().size() != 2) throw Error("a dict is made of [key, value] pairs");
    if (!is_known(pair.as_list()[0])) return Datum::unknown();
    entries.assign(operand.graph, pair.as_list()[0], pair.as_list()[1]);
  }
  return entries;
}

Datum get(const Operand& dict, const Datum& key, Rest fallback) {
  if (fallback.arguments.size() > 1) throw Error("takes a key and at most one default");
  if (dict.data().is_unknown() || !is_known(key)) return Datum::unknown();
  const Datum entries = dict.data();
  if (const Datum* const value = find_entry(dict.graph, entries, key)) return *value;
  return fallback.arguments.empty() ? Datum() : fallback.arguments[0];
}

template <class Part>
Datum parts_of(const Datum& dict, const Part& part) {
  if (dict.is_unknown()) return dict;
  List parts;
  for (const auto& [key, value] : entries_of(dict)) parts.emplace_back(part(key, value));
  return parts;
}

Datum keys(const Datum& dict) {
  return parts_of(dict, [](const Datum& key, const Datum& /*value*/) { return key; });
}

Datum values(const Datum& dict) {
  return parts_of(dict, [](const Datum& /*key*/, const Datum& value) { return value; });
}

Datum items(const Datum& dict) {
  return parts_of(dict, [](const Datum& key, const Datum& value) { return List{key, value}; });
}

Datum index_of(const Sequence& sequence, const Datum& item) {
  if (sequence.source().is(Kind::String) && item.is(Kind::String)) {
    const std::string_view text = sequence.source().as_string();
    const std::size_t found = find_text(text, item.as_string());
    if (found != std::string_view::npos) return count_characters(text.substr(0, found));
  }
  for (std::size_t i = 0; i < sequence.size(); ++i) {
    const Truth same = equal(sequence.graph(), sequence[i], item);
    if (same != Truth::False) return same == Truth::True ? Datum(i) : Datum::unknown();
  }
  throw Error(fmt::format("{} is not there", repr(sequence.graph(), item)));
}

Datum count_of(const Sequence& sequence, const Datum& item) {
  std::size_t count = 0;
  if (sequence.source().is(Kind::String) && item.is(Kind::String)) {
    const std::string& text = sequence.source().as_string();
    const std::string& part = item.as_string();
    if (part.empty()) return sequence.size() + 1;
    for (auto at = find_text(text, part); at != std::string::npos;
         at = find_text(text, part, at + part.size())) {
      ++count;
    }
    return count;
  }
  for (const Datum& element : sequence) {
    const Truth same = equal(sequence.graph(), element, item);
    if (same == Truth::Unknown) return Datum::unknown();
    count += same == Truth::True ? 1 : 0;
  }
  return count;
}

}  // namespace

void register_lists(Registry& registry) {
  registry.function("len(xs)", "The number of elements, characters or rows.", length);
  registry.function("range(*bounds)", "The ints of range(stop) or range(start, stop, step).",
                    range);
  registry.function("list(xs)", "The elements of any sequence; of a tensor, its rows.", to_list);
  registry.function("reversed(xs)", "The elements, last first.", reversed);
  registry.function("sorted(xs, reverse)", "The elements in order.", sorted);
  registry.function("unique(xs)", "The elements without repeats, in their order.", unique);
  registry.function("group_by(xs, keys)", "Lists of the elements that have equal keys, in order.",
                    group_by);
  registry.function("zip(xs, *others)", "Lists of the elements at each position.", zip);
  registry.function("enumerate(xs, start)", "A [position, element] for each element.", enumerate);
  registry.function(".index(xs, item)", "The first position of an element or a text.", index_of);
  registry.function(".count(xs, item)", "How often an element or a text occurs.", count_of);
  registry.function("dict(pairs)", "A dict of [key, value] pairs; later ones win.", to_dict);
  registry.function(".get(dict, key, *default)", "An entry, else the default, else None.", get);
  registry.function(".keys(dict)", "A dict's keys.", keys);
  registry.function(".values(dict)", "A dict's values.", values);
  registry.function(".items(dict)", "A dict's [key, value] pairs.", items);
}

}  // namespace regraft::builtin
