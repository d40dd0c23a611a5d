#include "formats/hlo/syntax/sharding.h"

#include <algorithm>
#include <numeric>

#include "formats/hlo/inference/arrays.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

/// Reads numbers with commas between them.
Ints read_counts(Scanner& scanner) {
  Ints counts;
  do {
    counts.push_back(scanner.count("a number"));
  } while (scanner.accept(','));
  return counts;
}

/// Reads `[2,2]`.
Ints read_grid(Scanner& scanner) {
  scanner.expect('[');
  Ints sizes = read_counts(scanner);
  scanner.expect(']');
  return sizes;
}

std::int64_t cell_count(const Ints& grid) {
  return std::accumulate(grid.begin(), grid.end(), std::int64_t{1}, times);
}

/// Reads `[2,2]<=[4]` or `[2,2]0,1,2,3`.
void read_tiles(Scanner& scanner, ArraySharding& sharding) {
  const char* const start = scanner.next();
  sharding.kind = "tiled";
  sharding.tiles = read_grid(scanner);
  sharding.tile_count = cell_count(sharding.tiles);
  std::int64_t devices = 0;
  if (scanner.accept("<=")) {
    const char* const iota = scanner.next();
    devices = cell_count(read_grid(scanner));
    if (scanner.accept('T')) scanner.bracketed();
    sharding.iota = scanner.since(iota);
  } else {
    Ints ids = sharding.devices = read_counts(scanner);
    std::ranges::sort(ids);
    if (std::ranges::adjacent_find(ids) == ids.end()) devices = std::ssize(ids);
  }
  if (sharding.tile_count != devices) {
    scanner.fail(scanner.since(start), "each tile needs a device of its own");
  }
}

/// Reads `{manual, replicated}`.
void read_last_tile_dims(Scanner& scanner, ArraySharding& sharding) {
  scanner.expect('{');
  while (!scanner.accept('}')) {
    if (!sharding.last_tile_dims.empty()) scanner.expect(',');
    const std::string_view word = scanner.word();
    if (word != "replicated" && word != "manual" && word != "unreduced" && word != "maximal") {
      scanner.fail(word, "expected replicated, manual or unreduced");
    }
    sharding.last_tile_dims.push_back(word);
  }
}

bool accept_kind(Scanner& scanner, ArraySharding& sharding) {
  for (const char* const kind : {"replicated", "maximal", "manual", "unknown", "unreduced"}) {
    if (!scanner.accept_word(kind)) continue;
    sharding.kind = kind;
    return true;
  }
  return false;
}

/// Reads on from a sharding's opening brace.
ArraySharding read_array_sharding(Scanner& scanner) {
  ArraySharding sharding;
  std::size_t places = 0;
  while (!scanner.accept('}')) {
    if (scanner.accept("devices=")) {
      read_tiles(scanner, sharding);
    } else if (scanner.accept("last_tile_dims=")) {
      read_last_tile_dims(scanner, sharding);
    } else if (scanner.accept_word("last_tile_dim_replicate")) {
      sharding.last_tile_dims.emplace_back("replicated");
    } else if (scanner.accept("metadata=")) {
      sharding.metadata = scanner.bracketed();
    } else if (scanner.accept("device=")) {
      sharding.devices = {scanner.count("a device's number")};
      ++places;
    } else if (scanner.accept_word("shard_as")) {
      sharding.shard_as = scanner.count("a number");
    } else if (scanner.accept_word("shard_like")) {
      sharding.shard_like = scanner.count("a number");
    } else if (scanner.accept_word("mesh") || scanner.accept_word("maximal_mesh")) {
      // A sharding by the axes of a mesh is taken as it is.
      while (!scanner.chunk().empty() || scanner.accept(',')) continue;
      sharding.kind = "mesh";
    } else if (!accept_kind(scanner, sharding)) {
      scanner.fail_expected("a sharding, such as {replicated} or {devices=[2,1]<=[2]}");
    }
  }
  if (places != (sharding.kind == "maximal" ? 1U : 0U)) {
    throw Error("'maximal' goes with one device, as in {maximal device=0}");
  }
  if (sharding.kind.empty()) throw Error("expected a sharding, such as {replicated}");
  return sharding;
}

}  // namespace

Sharding read_sharding(Scanner& scanner) {
  scanner.expect('{');
  if (scanner.peek() != '{' && scanner.peek() != '}') {
    return {false, {read_array_sharding(scanner)}};
  }
  Sharding sharding{true};
  while (!scanner.accept('}')) {
    if (!sharding.leaves.empty()) scanner.expect(',');
    scanner.expect('{');
    sharding.leaves.push_back(read_array_sharding(scanner));
  }
  return sharding;
}

}  // namespace regraft::hlo
