#include "formats/hlo/verifier/annotations.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "engine/graph/dialect.h"
#include "formats/hlo/syntax/scanner.h"
#include "formats/hlo/syntax/sharding.h"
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

/// An empty tuple counts as a leaf.
void append_leaves(Type type, std::vector<Type>& leaves) {
  if (!type.is_tuple() || type.elements().empty()) return leaves.push_back(type);
  for (const Type element : type.elements()) append_leaves(element, leaves);
}

bool fits(const Sharding& sharding, Type type) {
  const auto suits = [](const ArraySharding& array, Type leaf) {
    return !array.is_tiled() || !is_array(leaf) ||
           array.tiles.size() == leaf.dims().size() + array.last_tile_dims.size();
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
  const std::int64_t count = partitions.as_int();
  const auto exists = [&](std::int64_t device) { return device < count; };
  for (const ArraySharding& array : read_sharding(scanner).leaves) {
    site.require(!array.is_tiled() ||
                     (array.tile_count == count && std::ranges::all_of(array.devices, exists)),
                 "needs a tile for each of the {} partitions", count);
  }
}

}  // namespace regraft::hlo
