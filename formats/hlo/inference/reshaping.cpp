// Ops that arrange elements in another shape.

#include <algorithm>
#include <array>

#include "formats/hlo/inference/geometry.h"
#include "formats/hlo/inference/site.h"

namespace regraft::hlo {
namespace {

Type broadcast(const Site& site) {
  const Type x = site.array(0);
  if (site.stated().is_unknown()) return {};
  const Type result = site.stated_array();
  const Ints places = site.axes("dimensions", result.dims().size());
  site.require(places.size() == x.dims().size(),
               "needs one element in 'dimensions' for each dimension of {}", x);
  for (std::size_t i = 0; i < places.size(); ++i) {
    site.require(may_be_equal(x.dims()[i], result.dims()[places[i]]),
                 "cannot make dimension {} of {} dimension {} of {}", i, x, places[i], result);
  }
  return site.make(x.dtype(), result.dims());
}

Type reshape(const Site& site) {
  const Type x = site.array(0);
  if (site.stated().is_unknown()) return {};
  const auto before = count_elements(x);
  const auto after = count_elements(site.stated_array());
  site.require(!before || !after || before == after, "cannot turn {} into {}", x, site.stated());
  return site.make(x.dtype(), site.stated().dims());
}

Type dynamic_reshape(const Site& site) {
  const Type result = reshape(site);
  if (result.is_unknown()) return {};
  site.require(site.operand_count() == 1 + result.dims().size(),
               "needs one size for each dimension of {}", result);
  for (std::size_t i = 1; i < site.operand_count(); ++i) {
    site.require_type(i, Type::scalar(DType::I32));
  }
  return result;
}

/// Absent where tiles or packed elements make it the backend's to say.
std::optional<std::int64_t> count_bits(Type type) {
  const auto count = count_elements(type);
  if (!count || bit_width(type.dtype()) < 8 ||
      type.layout().str().find(':') != std::string_view::npos) {
    return std::nullopt;
  }
  return times(*count, bit_width(type.dtype()));
}

Type bitcast(const Site& site) {
  const auto before = count_bits(site.type(0));
  const auto after = count_bits(site.stated());
  site.require(!before || !after || before == after, "cannot turn {} into {}", site.type(0),
               site.stated());
  return site.stated();
}

Type transpose(const Site& site) {
  const Type x = site.array(0);
  Dims dims;
  for (const std::int64_t axis : site.axes("dimensions", x.dims().size())) {
    dims.push_back(x.dims()[axis]);
  }
  site.verify(dims.size() == x.dims().size(), "needs each dimension of {} in 'dimensions'", x);
  return site.make(x.dtype(), dims);
}

Type reverse(const Site& site) {
  const Type x = site.array(0);
  site.axes("dimensions", x.dims().size());
  return x;
}

Type concatenate(const Site& site) {
  const Type first = site.array(0);
  DType dtype = first.dtype();
  Dims dims = dims_of(first);
  const std::size_t axis = site.axis(dims.size());
  for (std::size_t i = 1; i < site.operand_count(); ++i) {
    const Type next = site.array(i);
    dtype = site.same_dtype(dtype, next.dtype());
    bool fits = next.dims().size() == dims.size();
    for (std::size_t k = 0; fits && k < dims.size(); ++k) {
      const Dim dim = next.dims()[k];
      if (k != axis) {
        fits = may_be_equal(dims[k], dim);
        dims[k] = merge(dims[k], dim);
      } else if (has_size(dims[k]) && has_size(dim)) {
        dims[k] = resized(merge(dims[k], dim), plus(dims[k].size(), dim.size()));
      } else {
        dims[k] = Dim();
      }
    }
    site.verify(fits, "cannot join {} and {} along dimension {}", first, next, axis);
  }
  return site.make(dtype, dims);
}

Type pad(const Site& site) {
  const Type x = site.array(0);
  site.require_type(1, Type::scalar(x.dtype()));
  const std::vector<Padding> padding = read_padding(site.attribute("padding").as_string());
  Dims dims = dims_of(x);
  site.require(padding.size() == dims.size(), "needs padding for each dimension of {}", x);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const std::int64_t size = has_size(dims[i]) ? padding[i].applied_to(dims[i].size()) : 0;
    site.require(size >= 0, "would leave dimension {} of {} a negative size", i, x);
    dims[i] = resized(dims[i], size);
  }
  return site.make(more_precise(x.dtype(), site.array(1).dtype()), dims);
}

Type size_type(const Site& /*site*/) { return Type::scalar(DType::I32); }

Type get_dimension_size(const Site& site) {
  site.axis(site.array(0).dims().size());
  return size_type(site);
}

Type set_dimension_size(const Site& site) {
  const Type x = site.array(0);
  site.require_type(1, Type::scalar(DType::I32));
  Dims dims = dims_of(x);
  Dim& dim = dims[site.axis(dims.size())];
  if (dim.is_static()) dim = Dim::bounded(dim.size());
  return site.make(x.dtype(), dims);
}

constexpr std::array kReshapingRules = std::to_array<ShapeRule>({
    {"Broadcast", broadcast},
    {"Reshape", reshape},
    {"DynamicReshape", dynamic_reshape},
    {"Bitcast", bitcast},
    {"Transpose", transpose},
    {"Reverse", reverse, like_operand<0>},
    {"Concatenate", concatenate},
    {"Pad", pad},
    {"GetDimensionSize", get_dimension_size, size_type},
    {"SetDimensionSize", set_dimension_size},
});

}  // namespace

std::span<const ShapeRule> reshaping_rules() { return kReshapingRules; }

}  // namespace regraft::hlo
