// Ops that keep, repeat or join their operands' elements in another shape.
#include <algorithm>
#include <functional>
#include <utility>

#include "ops/onnx/dims/empty_dims.h"
#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

bool is_positive(Extent size) { return Extent(0).is_below(size); }

/// What a Reshape gives at that place of its target, where a 0 copies the operand's dim. So does a
/// dynamic size that turns out to be 0.
Extent with_zero_copied(const Site& site, const Extents& input, std::size_t place, Extent size) {
  if (site.has_rank(0) && place >= input.size()) {
    require(!size.is(0));
    return size;
  }
  const Extent copied = site.has_rank(0) ? input[place] : Extent();
  const Extent result = nonzero_or(size, copied);
  return result.is(size) || can_be_empty(site.typing(), size) ? result : size;
}

void reshape(Site& site) {
  auto target = site.list("shape", 1);
  if (!target) return;
  const Extents input = site.has_rank(0) ? site.shape(0) : Extents();
  const bool copies_zeros = site.integer("allowzero", 0) == 0;
  Extents shape = *target;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    require(shape[i].number() >= -1);
    if (!shape[i].is(-1) && !shape[i].is_non_negative()) shape[i] = {};
    if (copies_zeros) shape[i] = with_zero_copied(site, input, i, shape[i]);
  }
  require(std::ranges::count(shape, Extent(-1)) <= 1);
  // A -1 beside a 0 keeps a body from loading. In the main graph, `can_be_empty` must see past it.
  require(site.graph().region(site.node()) == site.graph().main_region() ||
          std::ranges::count(shape, Extent(-1)) == 0 || std::ranges::count(shape, Extent(0)) == 0);
  if (!site.has_rank(0)) return site.set_shape(0, shape);

  // One dim follows from the number of elements: a -1, or any dim if the others cannot be 0.
  auto open = std::ranges::find(shape, Extent(-1));
  if (std::ranges::count_if(shape, std::not_fn(is_positive)) == 1) {
    open = std::ranges::find_if_not(shape, is_positive);
  }
  if (open == shape.end()) {
    if (std::ranges::all_of(shape, &Extent::is_number))
      require_equal(product(input), product(shape));
    return site.set_shape(0, shape);
  }
  const Extent named = std::exchange(*open, 1);
  const Extent count = product(input);
  const Extent others = product(shape);
  *open = floor_divide(count, others);
  if (open->is_number() && count.is_number()) require_equal(count, *open * others);
  if (!named.is(-1)) {
    const bool is_as_written = named.is((*target)[open - shape.begin()]);
    *open = is_as_written ? require_equal(named, *open) : require_equal(*open, named);
  }
  site.set_shape(0, shape);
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
  for (const std::int64_t axis : *axes) {
    const std::size_t position = to_position(axis, shape.size());
    require_equal(shape[position], 1);
    dropped[position] = true;
  }
  if (axes->empty()) {
    // Runtimes disagree on whether an empty list means no axis or every axis.
    if (site.has(1) || site.attribute("axes") != nullptr) return;
    if (!std::ranges::all_of(shape, &Extent::is_number)) return;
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
    for (std::size_t i = 0; i < perm.size(); ++i) {
      require(perm[i] >= 0 && std::ranges::count(perm, perm[i]) == 1);
      result[i] = shape[to_position(perm[i], perm.size())];
    }
  }
  site.set_shape(0, result);
}

void expand(Site& site) {
  if (const auto target = site.elements(1)) site.set_shape(0, broadcast(site.shape(0), *target));
}

void tile(Site& site) {
  Extents shape = site.shape(0);
  const Extents repeats = site.elements(1).value_or(Extents(shape.size()));
  // Opset 1 took a count and an axis.
  give_up_unless(!site.has(2));
  site.require_rank(1, 1);
  require(repeats.size() == shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) shape[i] = shape[i] * repeats[i];
  site.set_shape(0, shape);
}

void concat(Site& site) { concatenate(site, 0, 1); }

void depth_to_space(Site& site) {
  require(site.rank(0) == 4);
  const Extents shape = site.shape(0);
  const Extent block = site.integer("blocksize");
  site.set_shape(
      0, {shape[0], floor_divide(shape[1], block * block), shape[2] * block, shape[3] * block});
}

void space_to_depth(Site& site) {
  require(site.rank(0) == 4);
  const Extents shape = site.shape(0);
  const Extent block = site.integer("blocksize");
  site.set_shape(0, {shape[0], shape[1] * block * block, floor_divide(shape[2], block),
                     floor_divide(shape[3], block)});
}

constexpr InferenceRule kReshapingRules[] = {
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

std::span<const InferenceRule> reshaping_rules() { return kReshapingRules; }

void concatenate(Site& site, std::size_t first, std::size_t step) {
  std::optional<Extents> result;
  Extent length = 0;
  std::size_t axis = 0;
  for (std::size_t operand = first; operand < site.operand_count(); operand += step) {
    if (!site.has_rank(operand)) {
      length = {};
      continue;
    }
    const Extents shape = site.shape(operand);
    if (!result) result = Extents(shape.size());
    require(shape.size() == result->size());
    axis = to_position(site.integer("axis", 1), shape.size());
    length = length + shape[axis];
    (*result)[axis] = {};
    std::ranges::transform(*result, shape, result->begin(), require_equal);
  }
  if (!result) return;
  (*result)[axis] = length;
  site.set_shape(0, *result);
}

}  // namespace regraft::onnx
