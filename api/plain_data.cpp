#include "api/plain_data.h"

#include "regraft/operators.h"
#include "regraft/tensor_math.h"

namespace regraft::api {
namespace {

/// The rows of the tensor from `axis` on, which start at element `next`.
Datum nested_lists(const Tensor& tensor, std::size_t axis, std::size_t& next) {
  if (axis < tensor.shape().size()) {
    List rows(tensor.shape()[axis]);
    for (Datum& row : rows) row = nested_lists(tensor, axis + 1, next);
    return rows;
  }
  const std::size_t index = next++;
  if (tensor.dtype() == DType::Bool) return tensor.int_at(index) != 0;
  if (const auto digits = large_digits_at(tensor, index)) return *digits;
  if (is_integer(tensor.dtype())) return tensor.int_at(index);
  const double number = tensor.double_at(index);
  return tensor.dtype() == DType::F64 ? Datum(number) : Datum::single(static_cast<float>(number));
}

}  // namespace

bool is_small(const Tensor& tensor) {
  constexpr std::size_t kSmallRank = 8;
  // An empty tensor with several dims has no spelling as lists, and may have any number of rows.
  return tensor.is_numeric() && tensor.size() <= kSmallTensor &&
         tensor.shape().size() <= (tensor.size() == 0 ? 1 : kSmallRank);
}

Datum plain(const Graph& graph, const Datum& datum) {
  using Kind = Datum::Kind;
  switch (datum.kind()) {
    case Kind::None:
    case Kind::Bool:
    case Kind::Int:
    case Kind::Float:
    case Kind::String: return datum;
    case Kind::List: {
      List elements = datum.as_list();
      for (Datum& element : elements) element = plain(graph, element);
      return elements;
    }
    case Kind::Dict: {
      Attributes entries = datum.as_dict();
      for (Attribute& entry : entries) entry.value = plain(graph, entry.value);
      return entries;
    }
    case Kind::Tensor: {
      const Tensor tensor = datum.as_tensor();
      std::size_t next = 0;
      return is_small(tensor) ? nested_lists(tensor, 0, next) : Datum(to_string(tensor.type()));
    }
    case Kind::Function: return datum.as_function().name;
    case Kind::Value: return graph.label(datum.as_value());
    case Kind::Node: return graph.label(datum.as_node());
    case Kind::Region: return graph.name(datum.as_region());
    default: return str(&graph, datum);
  }
}

}  // namespace regraft::api
