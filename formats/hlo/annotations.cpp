#include "formats/hlo/annotations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "formats/hlo/scanner.h"
#include "regraft/error.h"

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

void read_frontend_attributes(Scanner& scanner) {
  read_fields(scanner, [&](std::string_view /*key*/) {
    scanner.peek() == '{' ? scanner.bracketed(0) : scanner.string();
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

std::int64_t read_product(Scanner& scanner, std::size_t& rank) {
  scanner.expect('[');
  const Ints sizes = read_counts(scanner);
  scanner.expect(']');
  rank = sizes.size();
  std::int64_t product = 1;
  for (const std::int64_t size : sizes) product = times(product, size);
  return product;
}

/// Reads `[2,2]<=[4]` or `[2,2]0,1,2,3`, and gives the number of its dimensions.
std::size_t read_tiles(Scanner& scanner) {
  const char* const start = scanner.next();
  std::size_t rank = 0;
  const std::int64_t tiles = read_product(scanner, rank);
  std::int64_t devices = 0;
  if (scanner.accept("<=")) {
    std::size_t iota_rank = 0;
    devices = read_product(scanner, iota_rank);
    if (scanner.accept('T')) scanner.bracketed();
  } else {
    Ints ids = read_counts(scanner);
    std::ranges::sort(ids);
    if (std::ranges::adjacent_find(ids) == ids.end()) devices = std::ssize(ids);
  }
  if (tiles != devices) scanner.fail(scanner.since(start), "each tile needs a device of its own");
  return rank;
}

/// The rank of the arrays that a sharding can describe; absent if it suits any.
using TiledRank = std::optional<std::size_t>;

/// Reads on from a sharding's opening brace.
TiledRank read_array_sharding(Scanner& scanner) {
  TiledRank rank;
  std::size_t subgroups = 0;
  if (scanner.peek() == '}') scanner.fail_expected("a sharding");
  while (!scanner.accept('}')) {
    if (scanner.accept("devices=")) {
      rank = read_tiles(scanner);
    } else if (scanner.accept("last_tile_dims=")) {
      subgroups += 1 + std::ranges::count(scanner.bracketed(), ',');
    } else if (scanner.accept_word("last_tile_dim_replicate")) {
      ++subgroups;
    } else if (scanner.accept("metadata=")) {
      scanner.bracketed();
    } else if (scanner.accept("device=") || scanner.accept_word("shard_as") ||
               scanner.accept_word("shard_like")) {
      scanner.count("a number");
    } else if (scanner.accept_word("mesh") || scanner.accept_word("maximal_mesh")) {
      // A sharding by the axes of a mesh is taken as it is.
      while (!scanner.chunk().empty() || scanner.accept(',')) rank.reset();
    } else if (!scanner.accept_word("replicated") && !scanner.accept_word("maximal") &&
               !scanner.accept_word("manual") && !scanner.accept_word("unknown") &&
               !scanner.accept_word("unreduced")) {
      scanner.fail_expected("a sharding, such as {replicated} or {devices=[2,1]<=[2]}");
    }
  }
  return rank ? TiledRank(*rank - std::min(*rank, subgroups)) : rank;
}

struct Sharding {
  bool is_tuple = false;
  std::vector<TiledRank> leaves;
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
  const auto suits = [](TiledRank rank, Type leaf) {
    return !rank || !is_array(leaf) || *rank == leaf.dims().size();
  };
  std::vector<Type> leaves;
  append_leaves(type, leaves);
  if (!sharding.is_tuple) {
    return std::ranges::all_of(leaves, [&](Type leaf) { return suits(sharding.leaves[0], leaf); });
  }
  return type.is_tuple() &&
         (type.elements().empty() || std::ranges::equal(sharding.leaves, leaves, suits));
}

}  // namespace

void check_annotation_syntax(std::string_view name, const Datum& value) {
  if (!value.is(Datum::Kind::String)) return;
  Scanner scanner(value.as_string());
  if (name == "metadata") read_metadata(scanner);
  if (name == "frontend_attributes") read_frontend_attributes(scanner);
  if (name == "sharding") read_sharding(scanner);
  if (name == "statistics") {
    read_fields(scanner, [&](std::string_view /*key*/) {
      if (!is_digit(scanner.peek()) && scanner.peek() != '-') scanner.fail_expected("a number");
      scanner.chunk();
    });
  }
}

void check_annotations(const Site& site) {
  const Datum* const value = site.find("sharding");
  if (value == nullptr) return;
  Scanner scanner(value->as_string());
  Sharding sharding;
  try {
    sharding = read_sharding(scanner);
  } catch (const Error&) {
    return;  // It is copied from the file, in the spelling of a later XLA.
  }
  site.require(fits(sharding, site.stated()), "cannot have sharding={} with the shape {}",
               value->as_string(), site.stated());
}

}  // namespace regraft::hlo
