#include "formats/hlo/inference/site.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "engine/graph/graph_internals.h"
#include "formats/hlo/syntax/shapes.h"
#include "regraft/error.h"

namespace regraft::hlo {

Type Site::type(std::size_t operand) const {
  const ValueId value = graph_.operand(node_, operand);
  if (!value) {
    throw Error(fmt::format("{} needs at least {} operands, not {}", graph_.op(node_).str(),
                            operand + 1, operand_count()));
  }
  return graph_.type(value);
}

std::vector<Type> Site::types() const {
  std::vector<Type> all(operand_count());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = type(i);
  return all;
}

Type Site::array(std::size_t operand) const {
  const Type found = type(operand);
  require(is_array(found), "needs an array as operand {}, not {}", operand, found);
  return found;
}

Type Site::array(std::size_t operand, Elements kinds) const {
  const Type found = array(operand);
  verify(is_among(found.dtype(), kinds), "does not take {} as operand {}", found.dtype(), operand);
  return found;
}

Type Site::stated_array() const {
  require(is_array(stated_), "gives an array, not {}", stated_);
  return stated_;
}

const Datum* Site::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      attributes_, [&](const Attribute& entry) { return entry.name.str() == name; });
  return found == attributes_.end() ? nullptr : &found->value;
}

const Datum& Site::attribute(std::string_view name) const {
  if (const Datum* const value = find(name)) return *value;
  throw Error(fmt::format("{} needs the attribute '{}'", graph_.op(node_).str(), name));
}

bool Site::flag(std::string_view name) const {
  const Datum* const value = find(name);
  return value != nullptr && value->as_bool();
}

std::int64_t Site::integer(std::string_view name, std::int64_t fallback) const {
  const Datum* const value = find(name);
  return value != nullptr ? value->as_int() : fallback;
}

Ints Site::integers(std::string_view name) const {
  const Datum* const value = find(name);
  return value != nullptr ? value->as_ints() : Ints();
}

std::string Site::enumerator(std::string_view name) const {
  const Datum* const value = find(name);
  return value != nullptr ? boost::to_lower_copy(value->as_string()) : "";
}

Ints Site::axes(std::string_view name, std::size_t rank) const {
  Ints listed = integers(name);
  std::vector<bool> seen(rank);
  for (const std::int64_t axis : listed) {
    require(is_below(axis, rank), "has {} in '{}', but the rank is {}", axis, name, rank);
    require(!seen[axis], "has {} twice in '{}'", axis, name);
    seen[axis] = true;
  }
  return listed;
}

std::size_t Site::axis(std::size_t rank) const {
  const Ints listed = axes("dimensions", rank);
  require(listed.size() == 1, "needs one element in 'dimensions', not {}", listed.size());
  return listed.front();
}

Type Site::call(const Datum& computation, std::span<const Type> arguments) const {
  const RegionId region = computation.as_region();
  const std::span<const NodeId> parameters = graph_.parameters(region);
  verify(parameters.size() == arguments.size(), "gives {} arguments to '{}', which takes {}",
         arguments.size(), graph_.name(region), parameters.size());
  for (std::size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
    const Type wanted = graph_.type(graph_.output(parameters[i]));
    verify(are_compatible(arguments[i], wanted), "gives {} to parameter {} of '{}', which is {}",
           arguments[i], i, graph_.name(region), wanted);
  }
  const ValueId root = graph_.operand(graph_.result(region), 0);
  return root ? graph_.type(root) : Type();
}

void Site::call(const Datum& computation, std::span<const Type> arguments, Type result) const {
  const Type returned = call(computation, arguments);
  verify(are_compatible(returned, result), "needs '{}' to return {}, not {}",
         graph_.name(computation.as_region()), result, returned);
}

void Site::require_reducer(std::string_view name, std::span<const Type> scalars) const {
  std::vector<Type> arguments(scalars.begin(), scalars.end());
  arguments.insert(arguments.end(), scalars.begin(), scalars.end());
  const Type returned = call(attribute(name), arguments);
  verify(are_compatible(returned, Type::tuple(scalars)) ||
             are_compatible(returned, one_or_tuple(scalars)),
         "needs '{}' to return {}, not {}", name, one_or_tuple(scalars), returned);
}

NodeId Site::origin() const {
  const GraphInternals internals(graph_);
  return internals.is_new(node_) ? internals.origin(node_) : NodeId();
}

Type Site::make(DType dtype, std::span<const Dim> dims) const {
  const auto is_alike = [&](Type other) {
    return other.has_rank() && other.dtype() == dtype && std::ranges::equal(other.dims(), dims);
  };
  if (is_alike(stated_)) return stated_;
  if (const NodeId old = origin()) {
    const Type replaced = graph_.type(graph_.output(old));
    if (is_alike(replaced)) return replaced;
    const auto element = std::ranges::find_if(replaced.elements(), is_alike);
    if (element != replaced.elements().end()) return *element;
  }
  return Type::tensor(dtype, dims);
}

void Site::require_type(std::size_t operand, Type wanted) const {
  verify(are_compatible(type(operand), wanted), "needs {} as operand {}, not {}", wanted, operand,
         type(operand));
}

Dims Site::same_dims(Type a, Type b) const {
  const bool are_same = std::ranges::equal(a.dims(), b.dims(), may_be_equal);
  verify(are_same, "would take {} and {}, but HLO broadcasts only with Broadcast", a, b);
  if (a.dims().size() != b.dims().size()) return dims_of(a.dims().empty() ? b : a);
  Dims dims = dims_of(a);
  std::ranges::transform(dims, b.dims(), dims.begin(),
                         [](Dim x, Dim y) { return x == Dim(1) ? y : merge(x, y); });
  return dims;
}

DType Site::same_dtype(DType a, DType b) const {
  verify(a == b, "cannot mix {} and {}", a, b);
  return more_precise(a, b);
}

void Site::refuse(std::string_view message) const {
  throw Skip(fmt::format("{} {}", graph_.op(node_).str(), message));
}

std::string Site::shown(Type type) {
  return is_complete(type) ? shape_text(type, Layouts::Omit) : to_string(type);
}

std::string Site::shown(DType dtype) {
  const std::string scalar = shown(Type::scalar(dtype));
  return scalar.substr(0, scalar.find('['));
}

}  // namespace regraft::hlo
