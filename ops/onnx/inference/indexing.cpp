// Ops that select, cut or pad along axes.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/onnx/dims/shape_values.h"
#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

void slice(Site& site) {
  Extents shape = site.shape(0);
  const auto starts = site.list("starts", 1);
  const auto axes = site.numbers("axes", 3);
  if (!axes || (axes->empty() && !starts)) return site.set_rank(0, shape.size());
  const auto sliced = to_positions(*axes, shape.size(), starts ? starts->size() : 0);
  const Extents unknown(sliced.size());
  const Extents firsts = starts.value_or(unknown);
  const Extents ends = site.list("ends", 2).value_or(unknown);
  const Extents steps =
      site.has(4) ? site.elements(4).value_or(unknown) : Extents(sliced.size(), 1);
  require(firsts.size() == sliced.size() && ends.size() == sliced.size() &&
          steps.size() == sliced.size());
  for (std::size_t i = 0; i < sliced.size(); ++i) {
    require(!steps[i].is(0));
    shape[sliced[i]] = slice_range(shape[sliced[i]], firsts[i], ends[i], steps[i]).count;
  }
  site.set_shape(0, shape);
}

void split(Site& site) {
  Extents shape = site.shape(0);
  Extent& size = shape[to_position(site.integer("axis", 0), shape.size())];
  const auto count = static_cast<std::int64_t>(site.output_count());
  Extents sizes = site.list("split", 1).value_or(Extents(count));
  if (sizes.empty() && count > 0) {
    // Only with `num_outputs` may the last piece be the smaller.
    const bool is_even = site.attribute("num_outputs") == nullptr;
    sizes.assign(count, is_even ? floor_divide(size, count) : ceil_divide(size, count));
    if (!is_even) sizes.back() = size - sizes.front() * (count - 1);
  }
  require(std::ssize(sizes) == count);
  if (std::ranges::all_of(sizes, &Extent::is_number)) {
    require_equal(size, std::accumulate(sizes.begin(), sizes.end(), Extent(0)));
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    size = sizes[i];
    site.set_shape(i, shape);
  }
}

void pad(Site& site) {
  Extents shape = site.shape(0);
  site.require_rank(1, 1);
  const auto axes = site.numbers("axes", 3);
  if (!axes) return site.set_rank(0, shape.size());
  const auto padded = to_positions(*axes, shape.size(), shape.size());
  const Extents pads =
      site.list(site.opset() < 2 ? "paddings" : "pads", 1).value_or(Extents(2 * padded.size()));
  require(pads.size() == 2 * padded.size());
  for (std::size_t i = 0; i < padded.size(); ++i) {
    shape[padded[i]] = shape[padded[i]] + pads[i] + pads[i + padded.size()];
  }
  site.set_shape(0, shape);
}

void center_crop_pad(Site& site) {
  Extents shape = site.shape(0);
  const auto axes = to_positions(site.integers("axes"), shape.size(), shape.size());
  const Extents sizes = site.elements(1).value_or(Extents(axes.size()));
  require(sizes.size() == axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  site.set_shape(0, shape);
}

Extent scaled(Extent size, double scale) {
  if (!(scale > 0 && scale < kDimLimit)) return {};
  if (scale == std::floor(scale)) return size * static_cast<std::int64_t>(scale);
  if (!size.is_number()) return {};
  // Runtimes differ in the precision that they multiply in, which can change the size by one.
  const double exact = static_cast<double>(size.number()) * scale;
  const bool is_certain = std::floor(exact) == std::floor(round_to(DType::F32, exact));
  return is_certain && exact < kDimLimit ? static_cast<std::int64_t>(exact) : Extent();
}

std::optional<std::vector<double>> resize_scales(const Site& site) {
  const Datum* const listed = site.attribute("scales");
  if (listed == nullptr) return site.reals(site.opset() < 11 ? 1 : 2);
  std::vector<double> scales(listed->as_list().size());
  std::ranges::transform(listed->as_list(), scales.begin(), &Datum::as_float);
  return scales;
}

void resize(Site& site) {
  Extents shape = site.shape(0);
  const Ints listed = site.integers("axes");
  const auto axes = to_positions(listed, shape.size(), shape.size());
  Extents sizes(axes.size());
  if (const auto scales = resize_scales(site); scales && !scales->empty()) {
    require(scales->size() == axes.size());
    // The specification scales by the region of interest here, and runtimes do not.
    if (site.text("coordinate_transformation_mode", "") != "tf_crop_and_resize") {
      for (std::size_t i = 0; i < axes.size(); ++i) sizes[i] = scaled(shape[axes[i]], (*scales)[i]);
    }
  } else if (site.text("keep_aspect_ratio_policy", "stretch") == "stretch") {
    if (auto given = site.elements(3); given && !given->empty()) sizes = *given;
    require(sizes.size() == axes.size());
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    // onnxruntime 1.24 leaves an axis as it is if that is counted from the back.
    shape[axes[i]] = !listed.empty() && listed[i] < 0 ? Extent() : sizes[i];
  }
  site.set_shape(0, shape);
}

void gather(Site& site) {
  Extents shape = site.shape(0);
  const Extents indices = site.shape(1);
  const auto place =
      shape.erase(shape.begin() + to_position(site.integer("axis", 0), shape.size()));
  shape.insert(place, indices.begin(), indices.end());
  site.set_shape(0, shape);
}

void gather_elements(Site& site) { site.copy_shape(0, 1); }

void gather_nd(Site& site) {
  const Extents data = site.shape(0);
  Extents shape = site.shape(1, 1);
  const Extent indexed = shape.back() + site.integer("batch_dims", 0);
  if (!indexed.is_number()) return;
  require(indexed.number() >= 0 && indexed.number() <= std::ssize(data));
  shape.pop_back();
  shape.insert(shape.end(), data.begin() + indexed.number(), data.end());
  site.set_shape(0, shape);
}

void one_hot(Site& site) {
  site.require_rank(2, 1);
  if (site.has_rank(1)) require_equal(product(site.shape(1)), 1);
  if (site.has_rank(2)) require_equal(site.shape(2)[0], 2);
  if (!site.has_rank(0)) return;
  Extents shape = site.shape(0);
  Extent depth = site.scalar(1);
  if (const auto real = site.reals(1); real && real->size() == 1) {
    if (real->front() >= 0 && real->front() < kDimLimit) {
      depth = static_cast<std::int64_t>(real->front());
    }
  }
  shape.insert(shape.begin() + to_position(site.integer("axis", -1), shape.size() + 1), depth);
  site.set_shape(0, shape);
}

void top_k(Site& site) {
  site.require_rank(1, 1);
  if (site.has_rank(1)) require_equal(site.shape(1)[0], 1);
  Extents shape = site.shape(0);
  Extent& size = shape[to_position(site.integer("axis", -1), shape.size())];
  const Extent count = site.has(1) ? site.scalar(1) : site.integer("k");
  require(!size.is_number() || !size.is_below(count));
  size = count;
  site.set_shape(0, shape);
  site.set_shape(1, shape);
}

/// Keeps some slices along `axis`, or some elements of the flattened operand.
void compress(Site& site) {
  if (site.attribute("axis") == nullptr) return site.set_rank(0, 1);
  Extents shape = site.shape(0);
  shape[to_position(site.integer("axis"), shape.size())] = {};
  site.set_shape(0, shape);
}

void unique(Site& site) {
  for (std::size_t output = 1; output < site.output_count(); ++output) site.set_rank(output, 1);
  compress(site);
}

void non_zero(Site& site) {
  const bool has_axes = site.has_rank(0) && site.rank(0) > 0;
  site.set_shape(0, {has_axes ? static_cast<std::int64_t>(site.rank(0)) : Extent(), {}});
}

/// Pack gives a number of words along the axis, and Unpack is told how many codes to give.
void repack(Site& site) {
  Extents shape = site.shape(0);
  shape[to_position(site.integer("axis", -1), shape.size())] = site.scalar(1);
  site.set_shape(0, shape);
}

void non_max_suppression(Site& site) { site.set_shape(0, {{}, 3}); }

constexpr InferenceRule kIndexingRules[] = {
    {"Slice", slice, 1},
    {"Split", split, 1},
    {"Pad", pad, 1},
    {"CenterCropPad", center_crop_pad, 1},
    {"Resize Upsample", resize, 1},
    {"Gather", gather, 2},
    {"GatherElements", gather_elements},
    {"GatherND", gather_nd, 2},
    {"OneHot", one_hot},
    {"TopK", top_k, 1},
    {"Compress", compress},
    {"Unique", unique},
    {"NonZero", non_zero},
    {"Pack Unpack", repack, 1},
    {"NonMaxSuppression", non_max_suppression},
};

}  // namespace

std::span<const InferenceRule> indexing_rules() { return kIndexingRules; }

}  // namespace regraft::onnx
