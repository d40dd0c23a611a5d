#include "builtin/buffers/leaves.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "regraft/error.h"

namespace regraft::builtin {

Leaves LeafFinder::find(ValueId value, std::span<const std::int64_t> path) {
  Type type = graph_.type(value);
  std::size_t first = 0;
  for (const std::int64_t index : path) {
    if (!type.is_tuple() || index < 0 || index >= std::ssize(type.elements())) {
      throw Error(
          fmt::format("{} has no element {{{}}}", graph_.label(value), fmt::join(path, ",")));
    }
    first += starts(type)[index];
    type = type.elements()[index];
  }
  return {value, first, count(type)};
}

std::size_t LeafFinder::count(Type type) { return type.is_tuple() ? starts(type).back() : 1; }

const std::vector<std::size_t>& LeafFinder::starts(Type tuple) {
  std::vector<std::size_t>& known = starts_[tuple.id()];
  if (known.empty()) {
    known.push_back(0);
    for (const Type element : tuple.elements()) known.push_back(known.back() + count(element));
  }
  return known;
}

}  // namespace regraft::builtin
