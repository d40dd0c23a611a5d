// Ops over images laid out as batch, channels and then the spatial axes.
#include <algorithm>

#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

constexpr std::size_t kFirstSpatialAxis = 2;

/// A kernel as it moves along one spatial axis.
struct Window {
  /// The distance that it covers, with dilation.
  Extent span;
  Extent stride;
  Extent pad_before;
  Extent pad_after;
  bool is_dilated = false;
};

bool pads_to_same_size(const Site& site) { return site.text("auto_pad", "").starts_with("SAME"); }

/// `weights` is the operand that shows the kernel's shape if no attribute does.
std::vector<Window> windows(const Site& site, std::optional<std::size_t> weights) {
  require(site.rank(0) >= kFirstSpatialAxis);
  const std::size_t count = site.rank(0) - kFirstSpatialAxis;
  if (weights && site.has_rank(*weights)) require(site.rank(*weights) == site.rank(0));
  const Ints stated = site.integers("kernel_shape");
  Extents kernel(stated.begin(), stated.end());
  if (kernel.empty() && weights && site.has_rank(*weights)) {
    kernel = site.shape(*weights, kFirstSpatialAxis);
    kernel.erase(kernel.begin(), kernel.begin() + kFirstSpatialAxis);
  }
  if (kernel.empty()) kernel.resize(count);
  const Ints strides = site.integers("strides", Ints(count, 1));
  const Ints dilations = site.integers("dilations", Ints(count, 1));
  const Ints none(2 * count);
  const Ints pads = site.text("auto_pad", "") == "VALID" ? none : site.integers("pads", none);
  require(kernel.size() == count && strides.size() == count && dilations.size() == count &&
          pads.size() == 2 * count);
  std::vector<Window> result(count);
  for (std::size_t i = 0; i < count; ++i) {
    result[i] = {(kernel[i] - 1) * dilations[i] + 1, strides[i], pads[i], pads[i + count],
                 dilations[i] != 1};
  }
  return result;
}

/// How far the window can move. Unknown if it does not fit, since runtimes round that differently.
Extent slack_of(const Window& window, Extent size) {
  const Extent slack = size + window.pad_before + window.pad_after - window.span;
  return slack.is_below(0) ? Extent() : slack;
}

Extent convolved_size(const Site& site, const Window& window, Extent size) {
  if (pads_to_same_size(site)) return ceil_divide(size, window.stride);
  return floor_divide(slack_of(window, size), window.stride) + 1;
}

Extent pooled_size(const Site& site, const Window& window, Extent size) {
  if (pads_to_same_size(site)) {
    // onnxruntime pads as if there were no dilation, and the specification does not.
    return window.is_dilated ? Extent() : ceil_divide(size, window.stride);
  }
  const Extent slack = slack_of(window, size);
  if (site.integer("ceil_mode", 0) == 0) {
    // Unlike a convolution, a pool runs even if a dynamic size turns out too small for the window.
    const bool is_certain = slack.is_non_negative() || window.stride.is(1);
    return is_certain ? floor_divide(slack, window.stride) + 1
                      : opaque_size("windows", slack, window.stride);
  }
  const Extent steps = ceil_divide(slack, window.stride);
  // The specification does not round up without padding, and onnxruntime does.
  if (site.text("auto_pad", "") == "VALID" && !steps.is(floor_divide(slack, window.stride))) {
    return {};
  }
  if ((window.stride + window.pad_after).is_at_most(window.span) ||
      (steps * window.stride).is_below(size + window.pad_before)) {
    return steps + 1;
  }
  // A last window that would start in the padding is dropped, but older opsets did not say so.
  return steps.is_number() && site.opset() >= 22 ? steps : Extent();
}

Extents slide(const Site& site, std::optional<std::size_t> weights) {
  Extents shape = site.shape(0);
  std::size_t axis = kFirstSpatialAxis;
  for (const Window& window : windows(site, weights)) {
    shape[axis] = (weights ? convolved_size : pooled_size)(site, window, shape[axis]);
    ++axis;
  }
  return shape;
}

/// The inverse of `slide`.
Extents spread(const Site& site, std::optional<std::size_t> weights) {
  Extents shape = site.shape(0);
  const std::vector<Window> all = windows(site, weights);
  const Ints extra = site.integers("output_padding", Ints(all.size()));
  require(extra.size() == all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Window& window = all[i];
    Extent& size = shape[kFirstSpatialAxis + i];
    if (!pads_to_same_size(site)) {
      size = (size - 1) * window.stride + window.span + extra[i] - window.pad_before -
             window.pad_after;
    } else {
      // Runtimes differ if that would take negative padding, or if there is output padding.
      const bool is_certain = window.stride.is_at_most(window.span) && extra[i] == 0;
      size = is_certain ? size * window.stride : Extent();
    }
  }
  return shape;
}

template <std::size_t kWeights>
void convolution(Site& site) {
  Extents shape = slide(site, kWeights);
  shape[1] = site.has_rank(kWeights) ? site.shape(kWeights, 1)[0] : Extent();
  site.set_shape(0, shape);
}

void transposed_convolution(Site& site) {
  Extents shape = spread(site, 1);
  shape[1] = site.has_rank(1) ? site.shape(1, 2)[1] * site.integer("group", 1) : Extent();
  const Ints stated = site.integers("output_shape");
  require(stated.size() <= shape.size());
  // Some list the batch and the channels too, which are then ignored.
  const std::size_t count = std::min(stated.size(), shape.size() - kFirstSpatialAxis);
  std::copy_backward(stated.end() - count, stated.end(), shape.end());
  site.set_shape(0, shape);
}

void pool(Site& site) {
  site.set_rank(0, site.rank(0));
  const Extents shape = slide(site, std::nullopt);
  site.set_shape(0, shape);
  site.set_shape(1, shape);
}

void unpool(Site& site) {
  site.set_shape(0, site.has(2) ? site.elements(2).value_or(Extents(site.rank(0)))
                                : spread(site, std::nullopt));
}

void global_pool(Site& site) {
  Extents shape = site.shape(0, kFirstSpatialAxis);
  std::fill(shape.begin() + kFirstSpatialAxis, shape.end(), 1);
  site.set_shape(0, shape);
}

void roi_pool(Site& site) {
  site.require_rank(1, 2);
  const Ints pooled = site.integers("pooled_shape");
  Extents shape = {site.shape(1, 1)[0], site.shape(0, 2)[1]};
  shape.insert(shape.end(), pooled.begin(), pooled.end());
  site.set_shape(0, shape);
}

void roi_align(Site& site) {
  site.require_rank(0, 4);
  site.require_rank(1, 2);
  site.require_rank(2, 1);
  if (site.has_rank(2)) require_equal(site.shape(1)[0], site.shape(2)[0]);
  site.set_shape(0, {site.shape(1, 1)[0], site.shape(0, 2)[1], site.integer("output_height", 1),
                     site.integer("output_width", 1)});
}

void grid_sample(Site& site) {
  const Extents image = site.shape(0, 3);
  const Extents grid = site.shape(1, 3);
  site.require_rank(1, image.size());
  require_equal(grid.back(), std::ssize(image) - 2);
  Extents shape = {require_equal(image[0], grid[0]), image[1]};
  shape.insert(shape.end(), grid.begin() + 1, grid.end() - 1);
  site.set_shape(0, shape);
}

void columns_to_image(Site& site) {
  const auto image = site.elements(1);
  const auto block = site.elements(2);
  if (!image || !block) return;
  const Extents columns = site.shape(0, 2);
  Extents shape = {columns[0], floor_divide(columns[1], product(*block))};
  shape.insert(shape.end(), image->begin(), image->end());
  site.set_shape(0, shape);
}

constexpr InferenceRule kSpatialRules[] = {
    {"Conv ConvInteger DeformConv", convolution<1>, 1},
    {"QLinearConv", convolution<3>, 1},
    {"ConvTranspose", transposed_convolution, 1},
    {"AveragePool LpPool MaxPool", pool, 1},
    {"MaxUnpool", unpool, 1},
    {"GlobalAveragePool GlobalLpPool GlobalMaxPool", global_pool, 1},
    {"MaxRoiPool", roi_pool, 2},
    {"RoiAlign", roi_align, 2},
    {"GridSample", grid_sample, 2},
    {"Col2Im", columns_to_image, 1},
};

}  // namespace

std::span<const InferenceRule> spatial_rules() { return kSpatialRules; }

}  // namespace regraft::onnx
