#include "formats/hlo/verifier/annotations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <vector>

#include "engine/graph/dialect.h"
#include "formats/hlo/syntax/scanner.h"
#include "regraft/error.h"
#include "regraft/graph.h"

namespace regraft::hlo {
namespace {

constexpr std::array kMetadataStrings = std::to_array<std::string_view>(
    {"op_type", "op_name", "source_file", "deduplicated_name", "scheduling_name"});
constexpr std::array kMetadataNumbers = std::to_array<std::string_view>(
    {"source_line", "source_end_line", "source_column", "source_end_column", "stack_frame_id"});

/// Reads `{key=value ...}`, in which commas are optional.
template <class ReadValue>
void read_fields(Scanner& scanner, ReadValue read_value) {
  scanner.expect('{');
  while (!scanner.accept('}')) {
    const std::string_view key = scanner.word();
    if (key.empty() || scanner.adjacent() != '=') scanner.fail_expected("a key and '='");
    scanner.expect('=');
    read_value(key);
    scanner.accept(',');
  }
}

void read_metadata(Scanner& scanner) {
  read_fields(scanner, [&](std::string_view key) {
    if (std::ranges::count(kMetadataStrings, key) > 0) {
      scanner.string();
    } else if (std::ranges::count(kMetadataNumbers, key) > 0) {
      if (!scanner.integer()) scanner.fail_expected("a number");
    } else if (key == "profile_type" || key == "metadata_payload") {
      scanner.chunk();
    } else {
      scanner.fail(key, fmt::format("metadata has no field '{}'", key));
    }
  });
}

void read_number(Scanner& scanner) {
  if (!is_digit(scanner.peek()) && scanner.peek() != '-') scanner.fail_expected("a number");
  scanner.chunk();
}

void read_accuracy(Scanner& scanner) {
  read_fields(scanner, [&](std::string_view key) {
    if (key == "tolerance") {
      read_fields(scanner, [&](std::string_view /*key*/) { read_number(scanner); });
    } else if (key != "mode" ||
               (!scanner.accept_word("default") && !scanner.accept_word("highest"))) {
      scanner.fail(key, "expected mode=default, mode=highest or tolerance={...}");
    }
  });
}

/// Reads numbers with commas between them.
Ints read_counts(Scanner& scanner) {
  Ints counts;
  do {
    counts.push_back(scanner.count("a number"));
  } while (scanner.accept(','));
  return counts;
}

/// An array's sharding among several devices.
struct Tiles {
  std::size_t rank = 0;
  std::int64_t count = 1;
  std::int64_t highest_device = 0;
};

/// Reads `[2,2]`.
Tiles read_grid(Scanner& scanner) {
  scanner.expect('[');
  const Ints sizes = read_counts(scanner);
  scanner.expect(']');
  return {sizes.size(), std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, times)};
}

/// Reads `[2,2]<=[4]` or `[2,2]0,1,2,3`.
Tiles read_tiles(Scanner& scanner) {
  const char* const start = scanner.next();
  Tiles tiles = read_grid(scanner);
  std::int64_t devices = 0;
  if (scanner.accept("<=")) {
    devices = read_grid(scanner).count;
    if (scanner.accept('T')) scanner.bracketed();
  } else {
    Ints ids = read_counts(scanner);
    std::ranges::sort(ids);
    tiles.highest_device = ids.back();
    if (std::ranges::adjacent_find(ids) == ids.end()) devices = std::ssize(ids);
  }
  if (tiles.count != devices) {
    scanner.fail(scanner.since(start), "each tile needs a device of its own");
  }
  return tiles;
}

/// Absent for a sharding that suits any array.
using Tiling = std::optional<Tiles>;

/// Reads on from a sharding's opening brace.
Tiling read_array_sharding(Scanner& scanner) {
  Tiling tiles;
  std::size_t subgroups = 0;
  int unplaced = 0;
  if (scanner.peek() == '}') scanner.fail_expected("a sharding");
  while (!scanner.accept('}')) {
    if (scanner.accept("devices=")) {
      tiles = read_tiles(scanner);
    } else if (scanner.accept("last_tile_dims=")) {
      subgroups += 1 + std::ranges::count(scanner.bracketed(), ',');
    } else if (scanner.accept_word("last_tile_dim_replicate")) {
      ++subgroups;
    } else if (scanner.accept("metadata=")) {
      scanner.bracketed();
    } else if (scanner.accept_word("maximal")) {
      ++unplaced;
    } else if (scanner.accept("device=")) {
      scanner.count("a device's number");
      --unplaced;
    } else if (scanner.accept_word("shard_as") || scanner.accept_word("shard_like")) {
      scanner.count("a number");
    } else if (scanner.accept_word("mesh") || scanner.accept_word("maximal_mesh")) {
      // A sharding by the axes of a mesh is taken as it is.
      while (!scanner.chunk().empty() || scanner.accept(',')) tiles.reset();
    } else if (!scanner.accept_word("replicated") && !scanner.accept_word("manual") &&
               !scanner.accept_word("unknown") && !scanner.accept_word("unreduced")) {
      scanner.fail_expected("a sharding, such as {replicated} or {devices=[2,1]<=[2]}");
    }
  }
  if (unplaced != 0) throw Error("'maximal' goes with one device, as in {maximal device=0}");
  if (tiles) tiles->rank -= std::min(tiles->rank, subgroups);
  return tiles;
}

struct Sharding {
  bool is_tuple = false;
  std::vector<Tiling> leaves;
};

Sharding read_sharding(Scanner& scanner) {
  scanner.expect('{');
  if (scanner.peek() != '{' && scanner.peek() != '}')
    return {false, {read_array_sharding(scanner)}};
  Sharding sharding{true};
  while (!scanner.accept('}')) {
    if (!sharding.leaves.empty()) scanner.expect(',');
    scanner.expect('{');
    sharding.leaves.push_back(read_array_sharding(scanner));
  }
  return sharding;
}

/// An empty tuple counts as a leaf.
void append_leaves(Type type, std::vector<Type>& leaves) {
  if (!type.is_tuple() || type.elements().empty()) return leaves.push_back(type);
  for (const Type element : type.elements()) append_leaves(element, leaves);
}

bool fits(const Sharding& sharding, Type type) {
  const auto suits = [](const Tiling& tiles, Type leaf) {
    return !tiles || !is_array(leaf) || tiles->rank == leaf.dims().size();
  };
  std::vector<Type> leaves;
  append_leaves(type, leaves);
  if (!sharding.is_tuple) {
    return std::ranges::all_of(leaves, [&](Type leaf) { return suits(sharding.leaves[0], leaf); });
  }
  return type.is_tuple() &&
         (type.elements().empty() || std::ranges::equal(sharding.leaves, leaves, suits));
}

void read_domain(Scanner& scanner) {
  std::vector<std::string_view> keys;
  read_fields(scanner, [&](std::string_view key) {
    keys.push_back(key);
    if (key != "kind") {
      read_sharding(scanner);
    } else if (scanner.string() != "\"sharding\"") {
      scanner.fail(key, "the only kind is \"sharding\"");
    }
  });
  constexpr std::array kKeys = std::to_array<std::string_view>({"kind", "entry", "exit"});
  if (!std::ranges::is_permutation(keys, kKeys)) throw Error("expected kind, entry and exit");
}

void check_composite(const Site& site) {
  if (!site.flag("is_composite")) return;
  const std::vector<FrontendAttribute> all = frontend_attributes(site.find("frontend_attributes"));
  site.require(std::ranges::count(all, "composite.name", &FrontendAttribute::key) > 0,
               "needs the frontend attribute composite.name to be a composite");
}

}  // namespace

std::vector<FrontendAttribute> frontend_attributes(const Datum* value) {
  std::vector<FrontendAttribute> all;
  if (value == nullptr || !value->is(Datum::Kind::String)) return all;
  Scanner scanner(value->as_string());
  read_fields(scanner, [&](std::string_view key) {
    scanner.peek() == '{' ? scanner.bracketed(0) : scanner.string();
    all.push_back({key, scanner.since(key.data())});
  });
  return all;
}

void check_annotation_syntax(std::string_view name, const Datum& value) {
  if (!value.is(Datum::Kind::String)) return;
  Scanner scanner(value.as_string());
  if (name == "metadata") read_metadata(scanner);
  if (name == "frontend_attributes") frontend_attributes(&value);
  if (name == "sharding") read_sharding(scanner);
  if (name == "result_accuracy") read_accuracy(scanner);
  if (name == "domain") read_domain(scanner);
  if (name == "statistics") {
    read_fields(scanner, [&](std::string_view /*key*/) { read_number(scanner); });
  }
}

bool sharding_fits(std::string_view sharding, Type type) {
  Scanner scanner(sharding);
  try {
    return fits(read_sharding(scanner), type);
  } catch (const Error&) {
    return true;
  }
}

void check_annotations(const Site& site) {
  check_composite(site);
  const Datum* const sharding = site.find("sharding");
  if (sharding == nullptr) return;
  site.require(sharding_fits(sharding->as_string(), site.stated()),
               "cannot have sharding={} with the shape {}", sharding->as_string(), site.stated());
  if (sharding->spelling()) return;
  const Datum partitions = site.graph().module_attribute("num_partitions");
  if (!partitions.is(Datum::Kind::Int) || partitions.as_int() == 1) return;
  Scanner scanner(sharding->as_string());
  for (const Tiling& tiles : read_sharding(scanner).leaves) {
    site.require(
        !tiles || (tiles->count == partitions.as_int() && tiles->highest_device < tiles->count),
        "needs a tile for each of the {} partitions", partitions.as_int());
  }
}

}  // namespace regraft::hlo
