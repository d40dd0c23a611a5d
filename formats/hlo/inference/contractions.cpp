// Dots and convolutions.

#include <algorithm>
#include <array>

#include "formats/hlo/inference/geometry.h"
#include "formats/hlo/inference/site.h"

namespace regraft::hlo {
namespace {

/// A product may be stated to have any element type; otherwise it has the more precise operand's.
DType product_type(const Site& site) {
  if (!site.stated().is_unknown()) return site.stated_array().dtype();
  return more_precise(site.array(0).dtype(), site.array(1).dtype());
}

void require_precisions(const Site& site) {
  const Datum* const precisions = site.find("operand_precision");
  site.verify(precisions == nullptr || precisions->as_list().size() <= 2,
              "takes one precision for each of its two factors");
}

/// One operand of a dot.
struct Factor {
  Factor(const Site& site, Type type, std::string_view batch_name, std::string_view summed_name) {
    const Ints batch_axes = site.axes(batch_name, type.dims().size());
    const Ints summed_axes = site.axes(summed_name, type.dims().size());
    for (const std::int64_t axis : batch_axes) batch.push_back(type.dims()[axis]);
    for (const std::int64_t axis : summed_axes) summed.push_back(type.dims()[axis]);
    for (std::size_t axis = 0; axis < type.dims().size(); ++axis) {
      const bool is_batch = contains(batch_axes, axis);
      const bool is_summed = contains(summed_axes, axis);
      site.require(!is_batch || !is_summed, "has {} in both '{}' and '{}'", axis, batch_name,
                   summed_name);
      if (!is_batch && !is_summed) kept.push_back(axis);
    }
  }

  Dims batch;
  Dims summed;
  std::vector<std::size_t> kept;
};

/// The dims of a dot, without the dimensions of its right operand that are in `groups`.
Dims dot_dims(const Site& site, const Ints& groups) {
  const Type a = site.array(0);
  const Type b = site.array(1);
  const Factor left(site, a, "lhs_batch_dims", "lhs_contracting_dims");
  const Factor right(site, b, "rhs_batch_dims", "rhs_contracting_dims");
  site.verify(std::ranges::equal(left.summed, right.summed, may_be_equal),
              "has contracting dimensions of different sizes in {} and {}", a, b);
  site.verify(std::ranges::equal(left.batch, right.batch, may_be_equal),
              "has batch dimensions of different sizes in {} and {}", a, b);
  require_precisions(site);
  Dims dims = left.batch;
  for (const std::size_t axis : left.kept) dims.push_back(a.dims()[axis]);
  for (const std::size_t axis : right.kept) {
    if (!contains(groups, axis)) dims.push_back(b.dims()[axis]);
  }
  return dims;
}

Type scaled_dot(const Site& site) { return site.make(product_type(site), dot_dims(site, {})); }

/// The op table allows more operands so that the sparse dots of older dumps are read.
Type dot(const Site& site) {
  site.require(site.operand_count() == 2 || site.find("sparsity") != nullptr,
               "takes 2 operands, not {}", site.operand_count());
  return scaled_dot(site);
}

/// If the ragged dimension is contracted, there is a product for each group.
Type ragged_dot(const Site& site) {
  const Type sizes = site.array(2, kInteger);
  const Ints ragged = site.axes("lhs_ragged_dims", site.array(0).dims().size());
  site.require(ragged.size() == 1 && !sizes.dims().empty(),
               "needs one ragged dimension, and the sizes of its groups");
  const Type b = site.array(1);
  const Ints groups = site.axes("rhs_group_dims", b.dims().size());
  site.verify(groups.empty() || may_be_equal(b.dims()[groups.front()], sizes.dims().back()),
              "needs a size for each group of {}, not {}", b, sizes);
  Dims dims = dot_dims(site, groups);
  if (contains(site.integers("lhs_contracting_dims"), ragged.front())) {
    dims.insert(dims.begin(), sizes.dims().back());
  }
  return site.make(product_type(site), dims);
}

bool divides(std::int64_t count, Dim dim) { return !has_size(dim) || dim.size() % count == 0; }
Dim divided(Dim dim, std::int64_t count) { return resized(dim, dim.size() / count); }

/// A convolution that is built in place of one with like operands accumulates as that one did.
DType convolution_type(const Site& site) {
  const Graph& graph = site.graph();
  const NodeId old = site.origin();
  if (site.stated().is_unknown() && old && graph.op(old) == graph.op(site.node())) {
    const ValueId input = graph.operand(old, 0);
    if (input && graph.type(input).dtype() == site.type(0).dtype()) {
      return graph.type(graph.output(old)).dtype();
    }
  }
  return product_type(site);
}

Type convolution(const Site& site) {
  if (site.find("sparsity_config") != nullptr) return site.stated();
  const Type x = site.array(0);
  const Type kernel = site.array(1);
  const ConvolutionLabels labels = read_labels(site.attribute("dim_labels").as_string());
  site.require(x.dims().size() == labels.input.rank && kernel.dims().size() == labels.kernel.rank,
               "needs a label for each dimension of {} and {}", x, kernel);
  require_precisions(site);

  const std::int64_t feature_groups = site.integer("feature_group_count", 1);
  const std::int64_t batch_groups = site.integer("batch_group_count", 1);
  site.require(std::min(feature_groups, batch_groups) == 1,
               "needs positive group counts, of which at most one is above 1");
  const Dim batch = x.dims()[labels.input.batch];
  const Dim features = x.dims()[labels.input.feature];
  const Dim outputs = kernel.dims()[labels.kernel.batch];
  site.require(divides(batch_groups, batch) && divides(feature_groups, features) &&
                   divides(batch_groups * feature_groups, outputs),
               "cannot divide {} and {} into {} groups", x, kernel, batch_groups * feature_groups);
  site.require(
      may_be_equal(divided(features, feature_groups), kernel.dims()[labels.kernel.feature]),
      "has different numbers of input features in {} and {}", x, kernel);

  Dims dims(labels.output.rank, Dim(1));
  dims[labels.output.batch] = divided(batch, batch_groups);
  dims[labels.output.feature] = outputs;
  const std::vector<WindowDimension> window = window_of(site, labels.input.spatial.size());
  for (std::size_t i = 0; i < window.size(); ++i) {
    site.require(may_be_equal(window[i].size, kernel.dims()[labels.kernel.spatial[i]]),
                 "has a window of another size than the kernel {}", kernel);
    dims[labels.output.spatial[i]] = window[i].places(x.dims()[labels.input.spatial[i]]);
  }
  return site.make(convolution_type(site), dims);
}

constexpr std::array kContractionsRules = std::to_array<ShapeRule>({
    {"Dot", dot},
    {"ScaledDot", scaled_dot},
    {"RaggedDot", ragged_dot},
    {"Convolution", convolution},
});

}  // namespace

std::span<const ShapeRule> contraction_rules() { return kContractionsRules; }

}  // namespace regraft::hlo
