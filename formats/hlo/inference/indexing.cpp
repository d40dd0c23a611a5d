// Ops that read or write parts of an array.

#include <algorithm>
#include <array>

#include "formats/hlo/inference/site.h"

namespace regraft::hlo {
namespace {

std::int64_t count_steps(std::int64_t start, std::int64_t limit, std::int64_t stride) {
  return start == limit ? 0 : (limit - start - 1) / stride + 1;
}

Type slice(const Site& site) {
  const Type x = site.array(0);
  const List& ranges = site.attribute("slice").as_list();
  Dims dims = dims_of(x);
  site.require(ranges.size() == dims.size(), "needs a range for each dimension of {}", x);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const List& range = ranges[i].as_list();
    site.require(range.size() == 3, "needs [start, limit, stride] for each dimension");
    const std::int64_t start = range[0].as_int();
    const std::int64_t limit = range[1].as_int();
    const std::int64_t stride = range[2].as_int();
    site.require(0 <= start && start <= limit && holds(dims[i], limit) && stride > 0,
                 "cannot take [{}:{}:{}] from dimension {} of {}", start, limit, stride, i, x);
    const std::int64_t size = count_steps(start, limit, stride);
    dims[i] = dims[i].is_bounded() && size != 1 ? Dim::bounded(size) : Dim(size);
  }
  return site.make(x.dtype(), dims);
}

Type sketch_slice(const Site& site) {
  Dims dims;
  for (const Datum& each : site.attribute("slice").as_list()) {
    const Ints range = each.as_ints();
    if (range.size() != 3 || range[0] < 0 || range[0] > range[1] || range[2] <= 0) return {};
    dims.emplace_back(count_steps(range[0], range[1], range[2]));
  }
  return site.make(site.type(0).dtype(), dims);
}

/// The operands from `first` on are a scalar for each dimension, or else one vector.
void require_starts(const Site& site, std::size_t first) {
  const std::size_t rank = site.array(0).dims().size();
  if (site.operand_count() == first + 1 && site.array(first).dims().size() == 1) {
    const Dims length{std::ssize(site.array(0).dims())};
    return site.require_type(first, Type::tensor(site.array(first, kInteger).dtype(), length));
  }
  site.require(site.operand_count() == first + rank, "needs a start for each dimension of {}",
               site.type(0));
  for (std::size_t i = first; i < site.operand_count(); ++i) {
    site.require_type(i, Type::scalar(site.array(first, kInteger).dtype()));
  }
}

/// The dims of a slice of `x` with the sizes in that attribute. A whole dimension stays bounded.
Dims slice_dims(const Site& site, Type x, std::string_view attribute) {
  const Ints sizes = site.integers(attribute);
  Dims dims = dims_of(x);
  site.require(sizes.size() == dims.size(), "needs a size in '{}' for each dimension of {}",
               attribute, x);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    site.require(holds(dims[i], sizes[i]), "cannot take {} elements from dimension {} of {}",
                 sizes[i], i, x);
    if (dims[i] != Dim::bounded(sizes[i]) || sizes[i] == 1) dims[i] = sizes[i];
  }
  return dims;
}

Type dynamic_slice(const Site& site) {
  const Type x = site.array(0);
  require_starts(site, 1);
  return site.make(x.dtype(), slice_dims(site, x, "dynamic_slice_sizes"));
}

Type sketch_dynamic_slice(const Site& site) {
  const Ints sizes = site.integers("dynamic_slice_sizes");
  return site.make(site.type(0).dtype(), Dims(sizes.begin(), sizes.end()));
}

bool fits_in(Dim part, Dim whole) { return !has_size(part) || holds(whole, part.size()); }

Type dynamic_update_slice(const Site& site) {
  const Type x = site.array(0);
  const Type update = site.array(1);
  require_starts(site, 2);
  site.require(update.dtype() == x.dtype() && std::ranges::equal(update.dims(), x.dims(), fits_in),
               "cannot write {} into {}", update, x);
  Dims dims = dims_of(x);
  for (std::size_t i = 0; i < dims.size(); ++i) {
    if (has_size(dims[i]) && update.dims()[i] == Dim::bounded(dims[i].size())) {
      dims[i] = update.dims()[i];
    }
  }
  return Type::tensor(x.dtype(), dims, x.layout());
}

/// Gather and scatter have the same dimension numbers under different names.
struct IndexingNames {
  std::string_view window;
  std::string_view collapsed;
  std::string_view index_map;
  std::string_view operand_batch;
  std::string_view indices_batch;
};

constexpr IndexingNames kGather{"offset_dims", "collapsed_slice_dims", "start_index_map",
                                "operand_batching_dims", "start_indices_batching_dims"};
constexpr IndexingNames kScatter{"update_window_dims", "inserted_window_dims",
                                 "scatter_dims_to_operand_dims", "input_batching_dims",
                                 "scatter_indices_batching_dims"};

/// How an array of windows, one for each index, corresponds to the operand.
class Indexing {
 public:
  Indexing(const Site& site, const IndexingNames& names, Type x, Type indices)
      : places_(dims_of(indices)) {
    const std::size_t rank = x.dims().size();
    const std::int64_t vector_axis = site.integer("index_vector_dim", -1);
    site.require(is_below(vector_axis, places_.size() + 1),
                 "cannot have index_vector_dim={} for {}", vector_axis, indices);
    const Ints index_map = site.axes(names.index_map, rank);
    const bool has_vectors = is_below(vector_axis, places_.size());
    site.require(may_be_equal(has_vectors ? places_[vector_axis] : Dim(1), std::ssize(index_map)),
                 "needs an element in '{}' for each of an index in {}", names.index_map, indices);

    const Ints batch = site.axes(names.operand_batch, rank);
    const Ints indices_batch = site.axes(names.indices_batch, places_.size());
    const auto are_alike = [&](std::int64_t axis, std::int64_t other) {
      return other != vector_axis && may_be_equal(x.dims()[axis], places_[other]);
    };
    site.require(std::ranges::equal(batch, indices_batch, are_alike),
                 "needs '{}' and '{}' to pair dimensions of one size", names.operand_batch,
                 names.indices_batch);
    if (has_vectors) places_.erase(places_.begin() + vector_axis);

    const Ints collapsed = site.axes(names.collapsed, rank);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (contains(batch, axis)) {
        site.require(!contains(collapsed, axis) && !contains(index_map, axis),
                     "has the batching dimension {} in '{}' or '{}'", axis, names.collapsed,
                     names.index_map);
      } else if (!contains(collapsed, axis)) {
        spanned_.push_back(static_cast<std::int64_t>(axis));
      }
    }
    window_ = site.axes(names.window, places_.size() + spanned_.size());
    site.require(window_.size() == spanned_.size(), "needs {} elements in '{}', not {}",
                 spanned_.size(), names.window, window_.size());
    site.require(std::ranges::is_sorted(window_) && std::ranges::is_sorted(collapsed),
                 "needs '{}' and '{}' in ascending order", names.window, names.collapsed);
  }

  /// Whether the windows have a dimension for this one of the operand.
  bool spans(std::size_t axis) const { return contains(spanned_, axis); }
  bool is_within_window(std::size_t axis) const { return contains(window_, axis); }

  /// The dims of the array of windows, each of which is a slice of these dims.
  Dims windows(std::span<const Dim> slice) const {
    Dims dims = places_;
    for (std::size_t i = 0; i < window_.size(); ++i) {
      dims.insert(dims.begin() + window_[i], slice[spanned_[i]]);
    }
    return dims;
  }

 private:
  Dims places_;
  Ints spanned_;
  Ints window_;
};

Type gather(const Site& site) {
  const Type x = site.array(0);
  const Indexing indexing(site, kGather, x, site.array(1, kInteger));
  const Dims sizes = slice_dims(site, x, "slice_sizes");
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    site.require(indexing.spans(axis) || sizes[axis].size() <= 1,
                 "cannot collapse dimension {}, whose slice has {} elements", axis, sizes[axis]);
  }
  return site.make(x.dtype(), indexing.windows(sizes));
}

/// The operands are some arrays, the indices, and an update for each array.
Type scatter(const Site& site) {
  const std::size_t count = site.operand_count() / 2;
  site.require(count > 0 && site.operand_count() % 2 == 1,
               "needs arrays, their indices, and an update for each array");
  const Indexing indexing(site, kScatter, site.array(0), site.array(count, kInteger));
  const Dims largest = indexing.windows(site.array(0).dims());
  std::vector<Type> results;
  std::vector<Type> scalars;
  for (std::size_t i = 0; i < count; ++i) {
    const Type x = site.array(i);
    const Type update = site.array(count + 1 + i);
    site.same_dims(site.array(0), x);
    site.same_dims(site.array(count + 1), update);
    bool fits = update.dtype() == x.dtype() && update.dims().size() == largest.size();
    for (std::size_t k = 0; fits && k < largest.size(); ++k) {
      fits = (indexing.is_within_window(k) ? fits_in : may_be_equal)(update.dims()[k], largest[k]);
    }
    site.verify(fits, "cannot write {} into {} at {}", update, x, site.type(count));
    results.push_back(site.make(x.dtype(), x.dims()));
    scalars.push_back(Type::scalar(x.dtype()));
  }
  site.require_reducer("to_apply", scalars);
  return one_or_tuple(results);
}

constexpr std::array kIndexingRules = std::to_array<ShapeRule>({
    {"Slice", slice, sketch_slice},
    {"DynamicSlice", dynamic_slice, sketch_dynamic_slice},
    {"DynamicUpdateSlice", dynamic_update_slice, like_operand<0>},
    {"Gather", gather},
    {"Scatter", scatter},
});

}  // namespace

std::span<const ShapeRule> indexing_rules() { return kIndexingRules; }

}  // namespace regraft::hlo
