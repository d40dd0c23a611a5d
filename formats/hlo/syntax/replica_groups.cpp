#include "formats/hlo/syntax/replica_groups.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "formats/hlo/syntax/scanner.h"
#include "regraft/error.h"
#include "regraft/limits.h"

namespace regraft::hlo {
namespace {

using Numbers = std::vector<std::size_t>;

void require(bool condition) {
  if (!condition) throw Error("malformed replica groups");
}

Numbers read_numbers(Scanner& scanner, char close) {
  Numbers numbers;
  do {
    numbers.push_back(scanner.count("a number"));
  } while (scanner.accept(','));
  scanner.expect(close);
  return numbers;
}

std::size_t product(const Numbers& sizes) {
  require(sizes.size() <= limits::kNesting);
  std::size_t total = 1;
  for (const std::size_t size : sizes) {
    require(size > 0 && size <= limits::kListSize / total);
    total *= size;
  }
  return total;
}

/// A direction in a row-major array of devices.
struct Axis {
  std::size_t size;
  std::size_t stride;
};

/// The offsets of every point on these axes, with the last axis varying fastest.
Numbers walk(const std::vector<Axis>& axes) {
  Numbers offsets{0};
  for (const Axis axis : axes) {
    if (axis.size == 1) continue;
    require(axis.size <= limits::kListSize / offsets.size());
    Numbers finer;
    finer.reserve(offsets.size() * axis.size);
    for (const std::size_t offset : offsets) {
      for (std::size_t i = 0; i < axis.size; ++i) finer.push_back(offset + i * axis.stride);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

std::vector<Axis> row_major(const Numbers& sizes) {
  std::size_t stride = product(sizes);
  std::vector<Axis> axes;
  axes.reserve(sizes.size());
  for (const std::size_t size : sizes) axes.push_back({size, stride /= size});
  return axes;
}

/// `[4,2]` or `[4,2]T(1,0)`: 0, 1, 2... in that shape, transposed and flattened.
Numbers read_iota(Scanner& scanner) {
  scanner.expect('[');
  const std::vector<Axis> axes = row_major(read_numbers(scanner, ']'));
  if (!scanner.accept('T')) return walk(axes);
  scanner.expect('(');
  const Numbers permutation = read_numbers(scanner, ')');
  Numbers identity(axes.size());
  std::iota(identity.begin(), identity.end(), 0);
  require(std::ranges::is_permutation(permutation, identity));
  std::vector<Axis> permuted;
  permuted.reserve(axes.size());
  for (const std::size_t axis : permutation) permuted.push_back(axes[axis]);
  return walk(permuted);
}

/// Groups the devices that differ only along `axes`.
Datum group_along(const Numbers& devices, const std::vector<Axis>& axes) {
  const Numbers offsets = walk(axes);
  std::vector<bool> taken(devices.size());
  List groups;
  for (std::size_t first = 0; first < devices.size(); ++first) {
    if (taken[first]) continue;
    List group;
    group.reserve(offsets.size());
    for (const std::size_t offset : offsets) {
      require(first + offset < devices.size() && !taken[first + offset]);
      taken[first + offset] = true;
      group.emplace_back(devices[first + offset]);
    }
    groups.emplace_back(std::move(group));
  }
  return groups;
}

Datum read_iota_groups(Scanner& scanner) {
  scanner.expect('[');
  const Numbers shape = read_numbers(scanner, ']');
  require(shape.size() == 2 && scanner.accept("<="));
  const Numbers devices = read_iota(scanner);
  require(devices.size() == product(shape));
  return group_along(devices, {{shape[1], 1}});
}

std::string_view read_axis_name(Scanner& scanner) {
  const char quote = scanner.peek() == '"' ? '"' : '\'';
  scanner.expect(quote);
  const char* const start = scanner.position();
  for (; scanner.adjacent() != quote; scanner.seek(scanner.position() + 1)) {
    require(scanner.adjacent() != '\0');
  }
  const std::string_view name = scanner.since(start);
  scanner.expect(quote);
  return name;
}

/// An axis is given by its name or, failing that, by its number.
std::size_t find_axis(const std::vector<std::string_view>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  const std::size_t number = Scanner(name).count("an axis");
  require(number < names.size());
  return number;
}

Datum read_mesh_groups(Scanner& scanner) {
  std::vector<std::string_view> names;
  Numbers sizes;
  scanner.expect('[');
  do {
    names.push_back(read_axis_name(scanner));
    scanner.expect('=');
    sizes.push_back(scanner.count("a size"));
  } while (scanner.accept(','));
  scanner.expect(']');
  const std::vector<Axis> mesh = row_major(sizes);

  Numbers devices = walk(mesh);
  if (scanner.accept(',')) {
    require(scanner.accept("device_ids=") && scanner.accept('('));
    if (scanner.peek() == '[') {
      devices = read_iota(scanner);
      scanner.expect(')');
    } else {
      devices = read_numbers(scanner, ')');
    }
    require(devices.size() == product(sizes));
  }

  std::vector<Axis> axes;
  scanner.expect('{');
  while (!scanner.accept('}')) {
    Axis axis = mesh[find_axis(names, read_axis_name(scanner))];
    if (scanner.accept(':')) {
      // `'a':(p)s` is the part of size s that comes after a major part of size p.
      scanner.expect('(');
      const std::size_t major = product(read_numbers(scanner, ')'));
      const std::size_t size = scanner.count("a size");
      require(axis.size % product({major, size}) == 0);
      axis = {size, axis.stride * (axis.size / major / size)};
    }
    axes.push_back(axis);
    scanner.accept(',');
  }
  return group_along(devices, axes);
}

}  // namespace

Datum expand_replica_groups(std::string_view text) {
  try {
    Scanner scanner(text);
    Datum groups =
        scanner.accept_word("mesh") ? read_mesh_groups(scanner) : read_iota_groups(scanner);
    return scanner.at_end() ? groups : Datum::unknown();
  } catch (const Error&) {
    // A later XLA may spell groups in a way of its own, and a copy of that must still go through.
    return Datum::unknown();
  }
}

Datum expand_iota(std::string_view text) try {
  Scanner scanner(text);
  return Datum::list_of(read_iota(scanner));
} catch (const Error&) {
  return Datum::unknown();
}

}  // namespace regraft::hlo
