#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regraft::onnx {

using Sizes = std::map<std::string, std::int64_t, std::less<>>;

/// A dim's name read as arithmetic on other dims, as exporters write it: "past + new",
/// "floor(height/2) + 1".
struct DimFormula {
  /// Absent if the text is no such arithmetic.
  static std::optional<DimFormula> read(std::string_view text, const Sizes& sizes);

  /// The dims that it mentions, as parts of the text.
  std::vector<std::string_view> names;
  /// With numbers in place of the dims that have sizes.
  std::string text;
  /// Absent unless they all have, and give a size.
  std::optional<std::int64_t> size;
};

}  // namespace regraft::onnx
