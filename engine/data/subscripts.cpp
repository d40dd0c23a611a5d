// Indexing, slicing and iteration, as engine/include/regraft/operators.h declares them.
#include <fmt/core.h>

#include <algorithm>

#include "regraft/characters.h"
#include "regraft/dict.h"
#include "regraft/error.h"
#include "regraft/graph.h"
#include "regraft/limits.h"
#include "regraft/operators.h"
#include "regraft/tensor_math.h"

namespace regraft {
namespace {

using Kind = Datum::Kind;

std::int64_t as_index(const Datum& index) {
  return index.is(Kind::Tensor) ? unwrap_scalar(index).as_int() : index.as_int();
}

/// A negative index counts from the end.
std::size_t position_in(std::size_t size, const Datum& index) {
  const std::int64_t given = as_index(index);
  const auto length = static_cast<std::int64_t>(size);
  if (given < -length || given >= length) {
    throw Error(fmt::format("index {} is out of range for a length of {}", given, size));
  }
  return given < 0 ? given + length : given;
}

std::vector<std::size_t> slice_positions(std::size_t size, const Datum& start, const Datum& stop,
                                         const Datum& step) {
  const auto length = static_cast<std::int64_t>(size);
  const std::int64_t given_step = step.is_none() ? 1 : as_index(step);
  if (given_step == 0) throw Error("a slice's step cannot be zero");
  const bool forward = given_step > 0;
  const std::int64_t lowest = forward ? 0 : -1;
  const std::int64_t highest = lowest + length;
  const auto bound = [&](const Datum& index, std::int64_t otherwise) {
    if (index.is_none()) return otherwise;
    const std::int64_t given = as_index(index);
    return std::clamp(given < 0 ? given + length : given, lowest, highest);
  };
  const std::int64_t first = bound(start, forward ? lowest : highest);
  const std::int64_t distance = bound(stop, forward ? highest : lowest) - first;
  if (distance == 0 || (distance > 0) != forward) return {};
  const std::size_t count = (distance - (forward ? 1 : -1)) / given_step + 1;
  check_list_size(count);
  std::vector<std::size_t> positions(count);
  for (std::size_t i = 0; i < count; ++i) positions[i] = first + i * given_step;
  return positions;
}

std::size_t row_count(const Tensor& tensor) {
  if (tensor.shape().empty()) throw Error("a tensor of rank 0 is not a sequence");
  return tensor.shape()[0];
}

Datum row_of(const Tensor& tensor, std::size_t position) {
  const Tensor::Shape& shape = tensor.shape();
  if (shape.size() == 1) return element_at(tensor, position);
  return take_rows(tensor, {&position, 1}).reshaped({shape.begin() + 1, shape.end()});
}

List rows_of(const Tensor& tensor) {
  if (tensor.shape().size() == 1) return flat_elements(tensor);
  check_list_size(row_count(tensor));
  List rows(row_count(tensor));
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = row_of(tensor, i);
  return rows;
}

/// As in NumPy, a list of indices picks several rows.
Datum subscript_tensor(const Tensor& tensor, const Datum& index) {
  const std::size_t size = row_count(tensor);
  if (!index.is(Kind::List)) return row_of(tensor, position_in(size, index));
  if (!is_known(index)) return Datum::unknown();
  std::vector<std::size_t> rows(index.as_list().size());
  std::ranges::transform(index.as_list(), rows.begin(),
                         [&](const Datum& row) { return position_in(size, row); });
  return take_rows(tensor, rows);
}

Datum entry_of(const Graph* graph, const Datum& dict, const Datum& key) {
  if (const Datum* const value = find_entry(graph, dict, key)) return *value;
  if (!is_known(key)) return Datum::unknown();
  throw Error(fmt::format("there is no entry {}", repr(graph, key)));
}

Datum output_of(const Graph& graph, NodeId node, const Datum& index) {
  return graph.output(node, position_in(graph.outputs(node).size(), index));
}

}  // namespace

Datum subscript(const Graph* graph, const Datum& sequence, const Datum& index) {
  if (sequence.is_unknown() || is_indefinite(index)) return Datum::unknown();
  switch (sequence.kind()) {
    case Kind::List: return sequence.list_at(position_in(sequence.list_size(), index));
    case Kind::String: {
      const std::vector<std::string_view> characters = split_characters(sequence.as_string());
      return characters[position_in(characters.size(), index)];
    }
    case Kind::Dict:
    case Kind::Map: return entry_of(graph, sequence, index);
    case Kind::Tensor: return subscript_tensor(sequence.as_tensor(), index);
    case Kind::Node: return output_of(*graph, sequence.as_node(), index);
    case Kind::Value: return output_of(*graph, graph->producer(sequence.as_value()), index);
    default: return subscript(graph, elements(graph, sequence), index);
  }
}

Datum slice(const Graph* graph, const Datum& sequence, const Datum& start, const Datum& stop,
            const Datum& step) {
  if (sequence.is_unknown() || is_indefinite(start) || is_indefinite(stop) || is_indefinite(step)) {
    return Datum::unknown();
  }
  if (sequence.is(Kind::Tensor)) {
    const Tensor tensor = sequence.as_tensor();
    return take_rows(tensor, slice_positions(row_count(tensor), start, stop, step));
  }
  if (sequence.is(Kind::String)) {
    const std::vector<std::string_view> characters = split_characters(sequence.as_string());
    std::string text;
    for (const std::size_t i : slice_positions(characters.size(), start, stop, step)) {
      text += characters[i];
    }
    return text;
  }
  const Datum all = elements(graph, sequence);
  const std::vector<std::size_t> positions =
      slice_positions(all.as_list().size(), start, stop, step);
  List chosen;
  chosen.reserve(positions.size());
  for (const std::size_t i : positions) chosen.push_back(all.as_list()[i]);
  return chosen;
}

Datum elements(const Graph* graph, const Datum& sequence) {
  switch (sequence.kind()) {
    case Kind::Unknown:
    case Kind::List: return sequence;
    case Kind::String: return Datum::list_of(split_characters(sequence.as_string()));
    case Kind::Tensor: return rows_of(sequence.as_tensor());
    case Kind::Node: return Datum::list_of(graph->outputs(sequence.as_node()));
    case Kind::Dict:
    case Kind::Map: {
      List keys;
      for (Dict::Entry& entry : entries_of(sequence)) keys.push_back(std::move(entry.first));
      return keys;
    }
    case Kind::Type:
      if (sequence.as_type().is_tensor()) break;
      return Datum::list_of(sequence.as_type().elements());
    default: break;
  }
  throw Error(fmt::format("expected a list, found {}", describe(sequence.kind())));
}

}  // namespace regraft
