// Ops that apply a computation to elements, and their like.

#include <array>

#include "formats/hlo/inference/geometry.h"
#include "formats/hlo/inference/site.h"
#include "regraft/error.h"

namespace regraft::hlo {
namespace {

/// An element of each of the first operands, which must have the same dims.
std::vector<Type> elements_of(const Site& site, std::size_t count) {
  const Type first = site.array(0);
  std::vector<Type> scalars;
  for (std::size_t i = 0; i < count; ++i) {
    site.same_dims(first, site.array(i));
    scalars.push_back(Type::scalar(site.array(i).dtype()));
  }
  return scalars;
}

/// The operands are some arrays, then an initial value for each.
Type reduce_to(const Site& site, const Dims& dims) {
  if (site.operand_count() % 2 != 0) {
    throw Error(fmt::format("{} needs an initial value for each array, but has {} operands",
                            site.graph().op(site.node()).str(), site.operand_count()));
  }
  const std::vector<Type> scalars = elements_of(site, site.operand_count() / 2);
  std::vector<Type> results;
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    site.require_type(scalars.size() + i, scalars[i]);
    results.push_back(site.make(site.array(scalars.size() + i).dtype(), dims));
  }
  site.require_reducer("to_apply", scalars);
  return one_or_tuple(results);
}

Type reduce(const Site& site) {
  const Type x = site.array(0);
  const Ints reduced = site.axes("dimensions", x.dims().size());
  Dims dims;
  for (std::size_t axis = 0; axis < x.dims().size(); ++axis) {
    if (!contains(reduced, axis)) dims.push_back(x.dims()[axis]);
  }
  return reduce_to(site, dims);
}

Dims window_places(const Site& site) {
  Dims dims = dims_of(site.array(0));
  const std::vector<WindowDimension> window = window_of(site, dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = window[i].places(dims[i]);
  return dims;
}

Type reduce_window(const Site& site) { return reduce_to(site, window_places(site)); }

Type select_and_scatter(const Site& site) {
  const Type x = site.array(0);
  const Type scalar = Type::scalar(x.dtype());
  site.require_type(1, Type::tensor(x.dtype(), window_places(site)));
  site.require_type(2, scalar);
  site.call(site.attribute("select"), std::array{scalar, scalar}, Type::scalar(DType::Bool));
  site.require_reducer("scatter", {&scalar, 1});
  return x;
}

Type map(const Site& site) {
  const Type element =
      site.call(site.attribute("to_apply"), elements_of(site, site.operand_count()));
  site.require(is_array(element) && element.dims().empty(),
               "needs a computation that returns a scalar, not {}", element);
  return site.make(element.dtype(), site.array(0).dims());
}

Type sort(const Site& site) {
  site.axis(site.array(0).dims().size());
  std::vector<Type> pairs;
  for (const Type scalar : elements_of(site, site.operand_count())) {
    pairs.insert(pairs.end(), 2, scalar);
  }
  site.call(site.attribute("to_apply"), pairs, Type::scalar(DType::Bool));
  return one_or_tuple(site.types());
}

Type top_k(const Site& site) {
  const Type x = site.array(0);
  const std::int64_t k = site.attribute("k").as_int();
  Dims dims = dims_of(x);
  site.require(!dims.empty() && holds(dims.back(), k), "cannot take {} elements from {}", k, x);
  dims.back() = dims.back().is_bounded() ? Dim::bounded(k) : Dim(k);
  return Type::tuple(std::array{site.make(x.dtype(), dims), site.make(DType::I32, dims)});
}

/// The operands are inputs and then carries, and the results are outputs and then carries.
Type scan(const Site& site) {
  const std::int64_t carries = site.integer("num_carries", -1);
  if (carries < 0) return site.stated();
  site.require(is_below(carries, site.operand_count()), "needs an input beside its carries");
  const std::size_t axis = site.axis(site.array(0).dims().size());
  const Dim steps = site.array(0).dims()[axis];
  const auto offset = static_cast<std::ptrdiff_t>(axis);

  std::vector<Type> arguments = site.types();
  for (std::size_t i = 0; i < arguments.size() - carries; ++i) {
    Dims dims = dims_of(site.array(i));
    site.require(axis < dims.size() && may_be_equal(dims[axis], steps),
                 "cannot take {} steps through {}", steps, arguments[i]);
    dims.erase(dims.begin() + offset);
    arguments[i] = Type::tensor(arguments[i].dtype(), dims);
  }
  const Type step = site.call(site.attribute("to_apply"), arguments);
  std::vector<Type> results{step};
  if (step.is_tuple()) results.assign(step.elements().begin(), step.elements().end());
  site.require(std::ssize(results) >= carries, "needs a computation that returns its carries");
  for (std::size_t i = 0; i < results.size() - carries; ++i) {
    Dims dims = dims_of(results[i]);
    site.require(is_array(results[i]) && axis <= dims.size(), "cannot stack {} along dimension {}",
                 results[i], axis);
    dims.insert(dims.begin() + offset, steps);
    results[i] = site.make(results[i].dtype(), dims);
  }
  return step.is_tuple() ? Type::tuple(results) : results.front();
}

constexpr std::array kReductionsRules = std::to_array<ShapeRule>({
    {"Reduce", reduce},
    {"ReduceWindow", reduce_window},
    {"SelectAndScatter", select_and_scatter, like_operand<0>},
    {"Map", map},
    {"Sort", sort, like_operands},
    {"TopK", top_k},
    {"Scan", scan},
});

}  // namespace

std::span<const ShapeRule> reduction_rules() { return kReductionsRules; }

}  // namespace regraft::hlo
