#include "regraft/operators.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/data/lazy_list.h"
#include "regraft/characters.h"
#include "regraft/dict.h"
#include "regraft/error.h"
#include "regraft/graph.h"
#include "regraft/limits.h"
#include "regraft/tensor_math.h"

namespace regraft {
namespace {

using Kind = Datum::Kind;

std::partial_ordering compare_numbers(const Datum& a, const Datum& b) {
  if (!a.is(Kind::Float) && !b.is(Kind::Float)) return a.as_int() <=> b.as_int();
  if (a.is_single() || b.is_single()) {
    return static_cast<float>(a.as_float()) <=> static_cast<float>(b.as_float());
  }
  // A long double holds every int exactly, which a double does not.
  const auto exact = [](const Datum& number) {
    return number.is(Kind::Float) ? static_cast<long double>(number.as_float())
                                  : static_cast<long double>(number.as_int());
  };
  return exact(a) <=> exact(b);
}

/// Whether the type has a known element type and rank throughout, and dims that pass `test`.
template <class Test>
bool has_dims_that(Type type, Test test) {
  if (type.is_unknown()) return false;
  if (type.is_tensor()) {
    return type.dtype() != DType::Unknown && type.has_rank() &&
           std::ranges::all_of(type.dims(), test);
  }
  return std::ranges::all_of(type.elements(), [&](Type part) { return has_dims_that(part, test); });
}

Truth equal_types(Type a, Type b) {
  if (provably_different(a, b)) return Truth::False;
  const bool determined = has_dims_that(a, [](Dim dim) { return !dim.is_unknown(); });
  return a == b && determined ? Truth::True : Truth::Unknown;
}

/// A string stands for the dim of that name, as it does in a type.
Truth equal_to_dim(Dim dim, const Datum& other) {
  const bool same = other.is(Kind::Dim)
                        ? other.as_dim() == dim
                        : other.is(Kind::String) && other.as_string() == dim.name().str();
  return same ? Truth::True : Truth::Unknown;
}

bool equal_tensors(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape()) return false;
  if (!a.is_numeric() || !b.is_numeric()) return a == b;
  const bool as_floats = is_float(a.dtype()) || is_float(b.dtype());
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a.double_at(i) != b.double_at(i) || (!as_floats && a.int_at(i) != b.int_at(i)))
      return false;
  }
  return true;
}

class Comparer {
 public:
  explicit Comparer(const Graph* graph) : graph_(graph) {}

  Truth equal(const Datum& a, const Datum& b) {
    if (a.is_number() && b.is_number()) return to_truth(std::is_eq(compare_numbers(a, b)));
    if (a.is_unknown() || b.is_unknown()) return Truth::Unknown;
    if (a.is(Kind::Dim)) {
      return a.as_dim().is_named() ? equal_to_dim(a.as_dim(), b) : Truth::Unknown;
    }
    if (b.is(Kind::Dim)) return equal(b, a);
    if (a.kind() != b.kind()) return equal_across_kinds(a, b);
    switch (a.kind()) {
      case Kind::List: return equal_lists(a.as_list(), b.as_list());
      case Kind::Dict: return equal_dicts(a.as_dict(), b.as_dict());
      case Kind::Map: return equal_maps(a.as_map(), b.as_map());
      case Kind::Type: return equal_types(a.as_type(), b.as_type());
      case Kind::Tensor: return to_truth(equal_tensors(a.as_tensor(), b.as_tensor()));
      case Kind::Function:
        if (a.as_function().name != b.as_function().name) return Truth::False;
        return equal_dicts(a.as_function().attributes, b.as_function().attributes);
      default: return to_truth(a == b);
    }
  }

  std::optional<std::partial_ordering> compare(const Datum& a, const Datum& b) {
    if (a.is_number() && b.is_number()) return compare_numbers(a, b);
    if (is_indefinite(a) || is_indefinite(b)) return std::nullopt;
    if (a.is(Kind::String) && b.is(Kind::String)) return a.as_string() <=> b.as_string();
    if (a.is(Kind::List) && b.is(Kind::List)) return compare_lists(a.as_list(), b.as_list());
    if (is_scalar_tensor(a) || is_scalar_tensor(b)) {
      return compare(unwrap_scalar(a), unwrap_scalar(b));
    }
    throw Error(fmt::format("cannot order {} and {}", describe(a.kind()), describe(b.kind())));
  }

 private:
  static bool is_scalar_tensor(const Datum& datum) {
    return datum.is(Kind::Tensor) && datum.as_tensor().shape().empty();
  }

  Truth equal_across_kinds(const Datum& a, const Datum& b) {
    if (a.is(Kind::Tensor)) return equal_to_tensor(a.as_tensor(), b);
    if (a.is(Kind::Node) && b.is(Kind::Value)) {
      return to_truth(graph_->output(a.as_node()) == b.as_value());
    }
    if (b.is(Kind::Tensor) || (b.is(Kind::Node) && a.is(Kind::Value))) {
      return equal_across_kinds(b, a);
    }
    return Truth::False;
  }

  Truth equal_to_tensor(const Tensor& tensor, const Datum& plain) {
    if (!tensor.is_numeric() && tensor.dtype() != DType::String) return Truth::False;
    if (tensor.shape().empty()) {
      if (is_float(tensor.dtype()) && plain.is_number()) {
        return to_truth(tensor.double_at(0) == round_to(tensor.dtype(), plain.as_float()));
      }
      return equal(element_at(tensor, 0), plain);
    }
    if (!plain.is(Kind::List) || std::ssize(plain.as_list()) != tensor.shape()[0]) {
      return Truth::False;
    }
    return equal(elements(graph_, tensor), plain);
  }

  Truth equal_lists(const List& a, const List& b) {
    if (a.size() != b.size()) return Truth::False;
    const DatumWalk::Level level(walk_, a.size());
    return for_all(a.size(), [&](std::size_t i) { return equal(a[i], b[i]); });
  }

  Truth equal_dicts(const Attributes& a, const Attributes& b) {
    if (a.size() != b.size()) return Truth::False;
    const DatumWalk::Level level(walk_, a.size());
    return for_all(a.size(), [&](std::size_t i) {
      const Datum* const other = find(b, a[i].name);
      return other != nullptr ? equal(a[i].value, *other) : Truth::False;
    });
  }

  Truth equal_maps(const Dict& a, const Dict& b) {
    if (a.entries().size() != b.entries().size()) return Truth::False;
    const DatumWalk::Level level(walk_, a.entries().size());
    return for_all(a.entries().size(), [&](std::size_t i) {
      const Datum* const other = b.find(graph_, a.entries()[i].first);
      return other != nullptr ? equal(a.entries()[i].second, *other) : Truth::False;
    });
  }

  std::optional<std::partial_ordering> compare_lists(const List& a, const List& b) {
    const std::size_t shared = std::min(a.size(), b.size());
    const DatumWalk::Level level(walk_, shared);
    for (std::size_t i = 0; i < shared; ++i) {
      const Truth same = equal(a[i], b[i]);
      if (same == Truth::Unknown) return std::nullopt;
      if (same == Truth::False) return compare(a[i], b[i]);
    }
    return a.size() <=> b.size();
  }

  const Graph* graph_;
  DatumWalk walk_;
};

bool is_known(const Datum& datum, DatumWalk& walk) {
  switch (datum.kind()) {
    case Kind::Type: return has_dims_that(datum.as_type(), [](Dim dim) { return dim.is_static(); });
    case Kind::List: {
      const DatumWalk::Level level(walk, datum.as_list().size());
      return std::ranges::all_of(datum.as_list(),
                                 [&](const Datum& part) { return is_known(part, walk); });
    }
    case Kind::Dict: {
      const DatumWalk::Level level(walk, datum.as_dict().size());
      return std::ranges::all_of(datum.as_dict(),
                                 [&](const Attribute& part) { return is_known(part.value, walk); });
    }
    case Kind::Map: {
      const DatumWalk::Level level(walk, datum.as_map().entries().size());
      return std::ranges::all_of(datum.as_map().entries(), [&](const Dict::Entry& part) {
        return is_known(part.second, walk);
      });
    }
    default: return !is_indefinite(datum);
  }
}

/// A comparison holds of a tensor if it holds of every element. Other tensors are as in NumPy.
Truth truth_of_tensor(const Tensor& tensor) {
  if (tensor.dtype() == DType::Bool) {
    return to_truth(tensor.bytes().find('\0') == std::string_view::npos);
  }
  if (tensor.size() > 1) {
    throw Error(fmt::format("a tensor of type {} is neither true nor false; use all() or any()",
                            to_string(tensor.type())));
  }
  return tensor.size() == 0 ? Truth::False : truth(element_at(tensor, 0));
}

}  // namespace

Truth truth(const Datum& datum) {
  switch (datum.kind()) {
    case Kind::None: return Truth::False;
    case Kind::Unknown:
    case Kind::Dim: return Truth::Unknown;
    case Kind::Bool:
    case Kind::Int: return to_truth(datum.as_int() != 0);
    case Kind::Float: return to_truth(datum.as_float() != 0);
    case Kind::String: return to_truth(!datum.as_string().empty());
    case Kind::List: return to_truth(datum.list_size() > 0);
    case Kind::Dict: return to_truth(!datum.as_dict().empty());
    case Kind::Tensor: return truth_of_tensor(datum.as_tensor());
    default: return Truth::True;
  }
}

Truth equal(const Graph* graph, const Datum& a, const Datum& b) {
  return Comparer(graph).equal(a, b);
}

std::optional<std::partial_ordering> compare(const Graph* graph, const Datum& a, const Datum& b) {
  return Comparer(graph).compare(a, b);
}

Truth contains(const Graph* graph, const Datum& container, const Datum& item) {
  if (container.is_unknown() || item.is_unknown()) return Truth::Unknown;
  if (container.is(Kind::String)) {
    if (item.is(Kind::Dim)) return Truth::Unknown;
    return to_truth(find_text(container.as_string(), item.as_string()) != std::string::npos);
  }
  if (container.is(Kind::Map) || container.is(Kind::Dict)) {
    return is_known(item) ? to_truth(find_entry(graph, container, item) != nullptr)
                          : Truth::Unknown;
  }
  if (container.is_lazy()) {
    if (const std::optional<bool> found = container.as_lazy().holds(item)) return to_truth(*found);
  }
  const bool is_flattened = container.is(Kind::Tensor) && !item.is(Kind::List);
  const Datum candidates =
      is_flattened ? Datum(flat_elements(container.as_tensor())) : elements(graph, container);
  const List& list = candidates.as_list();
  Comparer comparer(graph);
  return for_some(list.size(), [&](std::size_t i) { return comparer.equal(list[i], item); });
}

bool is_known(const Datum& datum) {
  DatumWalk walk;
  return is_known(datum, walk);
}

}  // namespace regraft
