// The attribute `sharding`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/hlo/syntax/scanner.h"

namespace regraft::hlo {

/// One array's sharding. It points into the text that it was read from.
struct ArraySharding {
  bool is_tiled() const { return kind == "tiled"; }

  /// "tiled", "mesh", or XLA's word, such as "replicated" or "maximal".
  std::string_view kind;
  /// How many there are along each dimension of the array, and then along `last_tile_dims`.
  std::vector<std::int64_t> tiles;
  std::int64_t tile_count = 1;
  /// Either these are listed, or `iota` is text such as `[2,4]T(1,0)`.
  std::vector<std::int64_t> devices;
  std::string_view iota;
  std::vector<std::string_view> last_tile_dims;
  std::optional<std::int64_t> shard_as;
  std::optional<std::int64_t> shard_like;
  std::string_view metadata;
};

struct Sharding {
  bool is_tuple = false;
  std::vector<ArraySharding> leaves;
};

/// Throws `Error` for text that XLA does not read.
Sharding read_sharding(Scanner& scanner);

}  // namespace regraft::hlo
