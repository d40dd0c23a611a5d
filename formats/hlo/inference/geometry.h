// The attributes `padding`, `window` and `dim_labels`, which rules see as text.
// Each reader throws `Error` for text that XLA does not read.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/hlo/inference/site.h"

namespace regraft::hlo {

struct Padding {
  std::int64_t applied_to(std::int64_t size) const;

  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t interior = 0;
};

/// Reads `0_1x2_2_1`.
std::vector<Padding> read_padding(std::string_view text);

struct WindowDimension {
  /// The number of places that the window takes along `base`.
  Dim places(Dim base) const;

  std::int64_t size = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  /// Of the base, whose dilation is interior padding.
  Padding padding;
  bool is_reversed = false;
};

/// Reads `{size=3x3 stride=2x1 pad=1_1x0_0}`.
std::vector<WindowDimension> read_window(std::string_view text);
/// The instruction's window, which must have this many dimensions.
std::vector<WindowDimension> window_of(const Site& site, std::size_t rank);

/// Which dimension of one of a convolution's arrays is which.
struct Labels {
  std::size_t rank = 0;
  /// For the kernel, these are the output and the input features.
  std::size_t batch = 0;
  std::size_t feature = 0;
  std::vector<std::size_t> spatial;
};

struct ConvolutionLabels {
  Labels input;
  Labels kernel;
  Labels output;
};

/// Reads `b01f_01io->b01f`.
ConvolutionLabels read_labels(std::string_view text);

}  // namespace regraft::hlo
