// Ops that keep, repeat or join their operands' elements in another shape.
#include <algorithm>

#include "formats/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

/// Resolves the zeros of a Reshape's target, which copy the operand's dims.
void copy_zeros(const Site& site, Extents& target) {
  const bool is_ranked = site.has_rank(0);
  const Extents input = is_ranked ? site.shape(0) : Extents();
  const bool has_wildcard =
      std::ranges::any_of(target, [](Extent size) { return !size.is_non_negative(); });
  for (std::size_t i = 0; i < target.size(); ++i) {
    const Extent copied = i < input.size() ? input[i] : Extent();
    Extent& size = target[i];
    if (size.is(0)) {
      size = copied;
    } else if (has_wildcard && !size.is_number() && (!is_ranked || i < input.size()) &&
               !Extent(0).is_below(size) && !copied.vanishes_with(size)) {
      // A dynamic size that turns out to be 0 copies too. Without a -1 to make up for that, the
      // op fails unless a second dim is 0 as well.
      size = opaque_size("nonzero_or", size, copied);
    }
  }
}

void reshape(Site& site) {
  auto target = site.list("shape", 1);
  if (!target) return;
  for (Extent& size : *target) {
    if (!size.is(-1) && !size.is_non_negative()) size = {};
  }
  if (site.integer("allowzero", 0) == 0) copy_zeros(site, *target);
  const auto is_open = [](Extent size) { return !size.is_non_negative(); };
  if (site.has_rank(0) && std::ranges::count_if(*target, is_open) == 1) {
    Extent& open = *std::ranges::find_if(*target, is_open);
    open = 1;
    const Extent others = product(*target);
    open = floor_divide(product(site.shape(0)), others);
  }
  site.set_shape(0, *target);
}

void flatten(Site& site) {
  site.set_rank(0, 2);
  if (!site.has_rank(0)) return;
  const Extents shape = site.shape(0);
  const std::int64_t axis = site.integer("axis", 1);
  const std::size_t cut =
      axis == std::ssize(shape) ? shape.size() : to_position(axis, shape.size());
  const auto middle = shape.begin() + cut;
  site.set_shape(0, {product({shape.begin(), middle}), product({middle, shape.end()})});
}

void squeeze(Site& site) {
  const auto axes = site.numbers("axes", 1);
  if (!axes) return;
  const Extents shape = site.shape(0);
  std::vector<bool> dropped(shape.size());
  for (const std::int64_t axis : *axes) dropped[to_position(axis, shape.size())] = true;
  if (axes->empty()) {
    // Runtimes disagree on whether an empty list means no axis or every axis.
    if (site.has(1) || !std::ranges::all_of(shape, &Extent::is_number)) return;
    for (std::size_t i = 0; i < shape.size(); ++i) dropped[i] = shape[i].is(1);
  }
  Extents result;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (!dropped[i]) result.push_back(shape[i]);
  }
  site.set_shape(0, result);
}

void unsqueeze(Site& site) {
  const Extents shape = site.shape(0);
  const auto axes = site.list("axes", 1);
  if (!axes) return;
  Extents result(shape.size() + axes->size());
  if (!std::ranges::all_of(*axes, &Extent::is_number)) return site.set_shape(0, result);
  for (const Extent axis : *axes) {
    Extent& size = result[to_position(axis.number(), result.size())];
    require(!size.is_known());
    size = 1;
  }
  auto next = shape.begin();
  for (Extent& size : result) {
    if (!size.is_known()) size = *next++;
  }
  site.set_shape(0, result);
}

void transpose(Site& site) {
  const Extents shape = site.shape(0);
  Extents result(shape.rbegin(), shape.rend());
  if (site.attribute("perm") != nullptr) {
    const Ints perm = site.integers("perm");
    require(perm.size() == shape.size());
    for (std::size_t i = 0; i < perm.size(); ++i)
      result[i] = shape[to_position(perm[i], perm.size())];
  }
  site.set_shape(0, result);
}

void expand(Site& site) {
  if (const auto target = site.elements(1)) site.set_shape(0, broadcast(site.shape(0), *target));
}

void tile(Site& site) {
  Extents shape = site.shape(0);
  const Extents repeats = site.elements(1).value_or(Extents(shape.size()));
  require(repeats.size() == shape.size() && !site.has(2));
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] = shape[i] * repeats[i];
  site.set_shape(0, shape);
}

void concat(Site& site) {
  std::optional<Extents> result;
  Extent length = 0;
  std::size_t axis = 0;
  for (std::size_t operand = 0; operand < site.operand_count(); ++operand) {
    if (!site.has_rank(operand)) {
      length = {};
      continue;
    }
    const Extents shape = site.shape(operand);
    if (!result) result = Extents(shape.size());
    require(shape.size() == result->size());
    axis = to_position(site.integer("axis", 1), shape.size());
    length = length + shape[axis];
    std::ranges::transform(*result, shape, result->begin(), unify);
  }
  if (!result) return;
  (*result)[axis] = length;
  site.set_shape(0, *result);
}

void depth_to_space(Site& site) {
  const Extents shape = site.shape(0, 4);
  const Extent block = site.integer("blocksize");
  site.set_shape(
      0, {shape[0], floor_divide(shape[1], block * block), shape[2] * block, shape[3] * block});
}

void space_to_depth(Site& site) {
  const Extents shape = site.shape(0, 4);
  const Extent block = site.integer("blocksize");
  site.set_shape(0, {shape[0], shape[1] * block * block, floor_divide(shape[2], block),
                     floor_divide(shape[3], block)});
}

constexpr InferenceRule kRules[] = {
    {"Reshape", reshape},
    {"Flatten", flatten},
    {"Squeeze", squeeze, 1},
    {"Unsqueeze", unsqueeze, 1},
    {"Transpose", transpose, 1},
    {"Expand", expand, 1},
    {"Tile", tile, 1},
    {"Concat", concat},
    {"DepthToSpace", depth_to_space, 1},
    {"SpaceToDepth", space_to_depth, 1},
};

}  // namespace

std::span<const InferenceRule> reshaping_rules() { return kRules; }

}  // namespace regraft::onnx
