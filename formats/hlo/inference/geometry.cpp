#include "formats/hlo/inference/geometry.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "formats/hlo/syntax/scanner.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

/// The reader of one attribute's text.
class Text : public Scanner {
 public:
  Text(std::string_view text, std::string_view example)
      : Scanner(text), whole_(text), example_(example) {}

  void require(bool condition) const {
    if (!condition) throw Error(fmt::format("expected text like '{}', not '{}'", example_, whole_));
  }

  /// Reads `1_2x3_4`: a list of numbers for each dimension.
  std::vector<Ints> numbers() {
    std::vector<Ints> all;
    do {
      all.emplace_back();
      do {
        const auto number = integer();
        require(number.has_value());
        all.back().push_back(number.value_or(0));
      } while (adjacent() == '_' && accept('_'));
    } while (adjacent() == 'x' && accept('x'));
    return all;
  }

 private:
  std::string_view whole_;
  std::string_view example_;
};

/// False if there is no such field, or it has no such value.
bool set_field(WindowDimension& dimension, std::string_view field, const Ints& value) {
  if (value.size() != (field == "pad" ? 2U : 1U)) return false;
  if (field == "pad") {
    dimension.padding.low = value[0];
    dimension.padding.high = value[1];
    return true;
  }
  if (field == "rhs_reversal") {
    dimension.is_reversed = value[0] == 1;
    return true;
  }
  if (value[0] < 1) return false;
  if (field == "size") {
    dimension.size = value[0];
  } else if (field == "stride") {
    dimension.stride = value[0];
  } else if (field == "rhs_dilate") {
    dimension.dilation = value[0];
  } else {
    dimension.padding.interior = value[0] - 1;
    return field == "lhs_dilate";
  }
  return true;
}

/// A `?` marks a dimension that takes no part.
Labels read_array_labels(const Text& text, std::string_view letters, char batch, char feature) {
  Labels labels{letters.size(), letters.find(batch), letters.find(feature)};
  for (char digit = '0'; digit <= '9' && letters.find(digit) != std::string_view::npos; ++digit) {
    labels.spatial.push_back(letters.find(digit));
  }
  text.require(labels.batch < labels.rank && labels.feature < labels.rank &&
               2 + labels.spatial.size() + std::ranges::count(letters, '?') == labels.rank);
  return labels;
}

}  // namespace

std::int64_t Padding::applied_to(std::int64_t size) const {
  return plus(plus(low, high), plus(size, times(std::max<std::int64_t>(size - 1, 0), interior)));
}

std::vector<Padding> read_padding(std::string_view text) {
  Text reader(text, "0_1x2_2_1");
  std::vector<Padding> padding;
  for (Ints& numbers : reader.numbers()) {
    if (numbers.size() == 2) numbers.push_back(0);
    reader.require(numbers.size() == 3 && numbers[2] >= 0);
    padding.push_back({numbers[0], numbers[1], numbers[2]});
  }
  reader.require(reader.at_end());
  return padding;
}

Dim WindowDimension::places(Dim base) const {
  if (!has_size(base)) return {};
  const std::int64_t padded = padding.applied_to(base.size());
  const std::int64_t span = plus(times(size - 1, dilation), 1);
  return resized(base, padded < span ? 0 : (padded - span) / stride + 1);
}

std::vector<WindowDimension> read_window(std::string_view text) {
  Text reader(text, "{size=3x3 stride=2x1 pad=1_1x0_0}");
  std::vector<WindowDimension> window;
  std::vector<std::string_view> fields;
  reader.require(reader.accept('{'));
  while (!reader.accept('}')) {
    fields.push_back(reader.word());
    reader.require(reader.adjacent() == '=' && reader.accept('='));
    const std::vector<Ints> values = reader.numbers();
    if (window.empty()) window.resize(values.size());
    reader.require(values.size() == window.size());
    for (std::size_t i = 0; i < window.size(); ++i) {
      reader.require(set_field(window[i], fields.back(), values[i]));
    }
  }
  reader.require(reader.at_end() && (fields.empty() || std::ranges::count(fields, "size") > 0));
  return window;
}

std::vector<WindowDimension> window_of(const Site& site, std::size_t rank) {
  const Datum* const text = site.find("window");
  std::vector<WindowDimension> window = read_window(text != nullptr ? text->as_string() : "{}");
  site.require(window.size() == rank, "needs a window of {} dimensions, not {}", rank,
               window.size());
  return window;
}

ConvolutionLabels read_labels(std::string_view text) {
  const Text reader(text, "b01f_01io->b01f");
  const std::size_t bar = text.find('_');
  const std::size_t arrow = text.find("->");
  reader.require(bar < arrow && arrow != std::string_view::npos);
  ConvolutionLabels labels{
      read_array_labels(reader, text.substr(0, bar), 'b', 'f'),
      read_array_labels(reader, text.substr(bar + 1, arrow - bar - 1), 'o', 'i'),
      read_array_labels(reader, text.substr(arrow + 2), 'b', 'f')};
  reader.require(labels.kernel.spatial.size() == labels.input.spatial.size() &&
                 labels.output.spatial.size() == labels.input.spatial.size());
  return labels;
}

}  // namespace regraft::hlo
