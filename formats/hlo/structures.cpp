#include "formats/hlo/structures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/support/source.h"
#include "formats/hlo/inference/geometry.h"
#include "formats/hlo/syntax/replica_groups.h"
#include "formats/hlo/syntax/sharding.h"
#include "regraft/error.h"
#include "regraft/operators.h"

namespace regraft::hlo {
namespace {

using OptionalText = std::optional<std::string>;

/// A field of a window, in the order in which XLA prints them.
struct WindowField {
  std::string_view name;
  Datum (*of)(const WindowDimension&);
};

constexpr std::array kWindowFields = std::to_array<WindowField>({
    {"size", [](const WindowDimension& d) -> Datum { return d.size; }},
    {"stride", [](const WindowDimension& d) -> Datum { return d.stride; }},
    {"pad",
     [](const WindowDimension& d) -> Datum {
       return List{d.padding.low, d.padding.high};
     }},
    {"lhs_dilate", [](const WindowDimension& d) -> Datum { return d.padding.interior + 1; }},
    {"rhs_dilate", [](const WindowDimension& d) -> Datum { return d.dilation; }},
    {"rhs_reversal", [](const WindowDimension& d) -> Datum { return d.is_reversed; }},
});

constexpr std::array kShardingKeys = std::to_array<std::string_view>(
    {"kind", "tiles", "devices", "last_tile_dims", "shard_as", "shard_like", "metadata"});

// Reading.

Datum parse_window(const OptionalText& text) {
  const std::vector<WindowDimension> window = read_window(text.value_or("{}"));
  Attributes fields;
  for (const WindowField& field : kWindowFields) {
    List values(window.size());
    std::ranges::transform(window, values.begin(), field.of);
    fields.push_back({Symbol(field.name), std::move(values)});
  }
  return fields;
}

Datum parse_padding(const std::string& text) {
  List rows;
  for (const Padding& row : read_padding(text)) {
    rows.emplace_back(List{row.low, row.high, row.interior});
  }
  return rows;
}

Datum as_structure(const ArraySharding& sharding) {
  if (sharding.kind == "mesh") return Datum::unknown();
  Attributes fields;
  const auto add = [&](const char* key, Datum value) {
    fields.push_back({Symbol(key), std::move(value)});
  };
  add("kind", sharding.kind);
  add("tiles", Datum::list_of(sharding.tiles));
  add("devices",
      sharding.iota.empty() ? Datum::list_of(sharding.devices) : expand_iota(sharding.iota));
  add("last_tile_dims", Datum::list_of(sharding.last_tile_dims));
  if (sharding.shard_as) add("shard_as", *sharding.shard_as);
  if (sharding.shard_like) add("shard_like", *sharding.shard_like);
  if (!sharding.metadata.empty()) add("metadata", sharding.metadata);
  return fields;
}

Datum parse_sharding(const OptionalText& text) {
  if (!text) return {};
  Scanner scanner(*text);
  const Sharding sharding = read_sharding(scanner);
  if (!scanner.at_end()) scanner.fail_expected("the end of the sharding");
  List leaves(sharding.leaves.size());
  std::ranges::transform(sharding.leaves, leaves.begin(), as_structure);
  return sharding.is_tuple ? Datum(std::move(leaves)) : leaves[0];
}

// Writing. The verifier reads the text again, so it is not checked here.

void check_keys(const Attributes& fields, std::span<const std::string_view> keys) {
  for (const Attribute& field : fields) {
    if (std::ranges::count(keys, field.name.str()) > 0) continue;
    const std::string_view name = field.name.str();
    throw Error(fmt::format("there is no field '{}'{}", name, suggest(name, keys)));
  }
}

Datum field_of(const Attributes& fields, std::string_view key) {
  const Datum* const value = find(fields, Symbol(key));
  return value != nullptr ? *value : Datum();
}

/// Writes `1_2x3_4`, of a number or a list of them for each dimension.
std::string by_dimension(const List& values) {
  std::vector<std::string> parts;
  for (const Datum& value : values) {
    const Ints numbers = value.is(Datum::Kind::List) ? value.as_ints() : Ints{value.as_int()};
    parts.push_back(fmt::to_string(fmt::join(numbers, "_")));
  }
  return fmt::to_string(fmt::join(parts, "x"));
}

std::string window_text(const Attributes& fields) {
  std::array<std::string_view, kWindowFields.size()> keys;
  std::ranges::transform(kWindowFields, keys.begin(), &WindowField::name);
  check_keys(fields, keys);
  const Datum sizes = field_of(fields, "size");
  const std::size_t rank = sizes.is_none() ? 0 : sizes.as_list().size();

  std::vector<std::string> parts;
  for (const WindowField& field : kWindowFields) {
    const Datum values = field_of(fields, field.name);
    if (values.is_none()) continue;
    if (values.as_list().size() != rank) {
      throw Error(fmt::format("'{}' has {} dimensions, and 'size' has {}", field.name,
                              values.as_list().size(), rank));
    }
    const std::string text = by_dimension(values.as_list());
    const bool is_usual = text == by_dimension(List(rank, field.of({})));
    if (!is_usual || (field.name == "size" && rank > 0)) {
      parts.push_back(fmt::format("{}={}", field.name, text));
    }
  }
  return fmt::format("{{{}}}", fmt::join(parts, " "));
}

std::string padding_text(List rows) {
  const auto has_interior = [](const Datum& row) {
    return row.as_list().size() > 2 && row.as_list()[2].as_int() != 0;
  };
  const std::size_t width = std::ranges::any_of(rows, has_interior) ? 3 : 2;
  for (Datum& row : rows) {
    List numbers = row.as_list();
    if (numbers.size() != 2 && numbers.size() != 3) {
      throw Error("expected [low, high] or [low, high, interior] for each dimension");
    }
    numbers.resize(width, 0);
    row = std::move(numbers);
  }
  return by_dimension(rows);
}

/// Devices that are left out, or that count up from 0, are written as an iota.
std::string tiles_text(const Ints& tiles, const Ints& devices) {
  const std::string grid = fmt::format("devices=[{}]", fmt::join(tiles, ","));
  const std::int64_t count = std::accumulate(tiles.begin(), tiles.end(), std::int64_t{1}, times);
  Ints ascending(devices.size());
  std::iota(ascending.begin(), ascending.end(), 0);
  if (devices != ascending) return fmt::format("{}{}", grid, fmt::join(devices, ","));
  return fmt::format("{}<=[{}]", grid, devices.empty() ? count : std::ssize(devices));
}

/// One of XLA's words, and never text that would add fields of its own.
const std::string& word_in(const Datum& value) {
  const std::string& text = value.as_string();
  if (Scanner(text).word() != text) throw Error(fmt::format("'{}' is not a word", text));
  return text;
}

std::string array_sharding_text(const Attributes& fields) {
  check_keys(fields, kShardingKeys);
  const auto list = [&](std::string_view key) {
    const Datum value = field_of(fields, key);
    return value.is_none() ? Datum(List()) : value;
  };
  const Datum given = field_of(fields, "kind");
  const std::string kind = given.is_none() ? "tiled" : word_in(given);
  const Ints tiles = list("tiles").as_ints();
  const Ints devices = list("devices").as_ints();
  if (tiles.empty() == (kind == "tiled")) throw Error("the kind 'tiled', and no other, has tiles");

  std::string text = kind == "tiled" ? tiles_text(tiles, devices) : kind;
  if (kind != "tiled" && !devices.empty()) {
    text += fmt::format(" device={}", fmt::join(devices, ","));
  }
  std::vector<std::string> last;
  for (const Datum subgroups = list("last_tile_dims"); const Datum& word : subgroups.as_list()) {
    last.push_back(word_in(word));
  }
  if (last.size() > tiles.size()) throw Error("there are more last_tile_dims than tiles");
  if (last.size() == 1 && last[0] == "replicated") {
    text += " last_tile_dim_replicate";
  } else if (!last.empty()) {
    text += fmt::format(" last_tile_dims={{{}}}", fmt::join(last, ", "));
  }
  for (const std::string_view key : {"shard_as", "shard_like"}) {
    const Datum group = field_of(fields, key);
    if (!group.is_none()) text += fmt::format(" {} {}", key, group.as_int());
  }
  const Datum metadata = field_of(fields, "metadata");
  if (!metadata.is_none()) text += " metadata=" + metadata.as_string();
  return '{' + text + '}';
}

std::string sharding_text(const Datum& value) {
  if (value.is(Datum::Kind::Dict)) return array_sharding_text(value.as_dict());
  std::vector<std::string> leaves;
  for (const Datum& leaf : value.as_list()) leaves.push_back(array_sharding_text(leaf.as_dict()));
  return fmt::format("{{{}}}", fmt::join(leaves, ", "));
}

}  // namespace

void register_structures(Registry& registry) {
  registry.function("parse_window(text)", "An HLO window, as a dict with a list for each field.",
                    parse_window);
  registry.function("parse_padding(text)",
                    "An HLO padding, as [low, high, interior] for each dimension.", parse_padding);
  registry.function("parse_sharding(text)",
                    "An HLO sharding, as a dict; that of a tuple, as a list of dicts.",
                    parse_sharding);
}

Datum structure_as_text(std::string_view attribute, Datum value) {
  if (!value.is(Datum::Kind::Dict) && !value.is(Datum::Kind::List)) return value;
  if (attribute != "window" && attribute != "padding" && attribute != "sharding") return value;
  if (!is_known(value)) throw Skip(fmt::format("part of the {} is unknown", attribute));
  if (attribute == "window") return window_text(value.as_dict());
  return attribute == "padding" ? padding_text(value.as_list()) : sharding_text(value);
}

}  // namespace regraft::hlo
