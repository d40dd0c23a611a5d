#include "engine/commit/lasting_type.h"

#include <algorithm>
#include <vector>

namespace regraft {
namespace {

bool is_dim_of_input(const Graph& graph, Dim dim) {
  return std::ranges::any_of(graph.parameters(graph.main_region()), [&](NodeId input) {
    return std::ranges::count(graph.type(graph.output(input)).dims(), dim) != 0;
  });
}

Type without_local_dims(const Graph& graph, Type type) {
  if (!type.elements().empty()) {
    std::vector<Type> elements(type.elements().begin(), type.elements().end());
    for (Type& element : elements) element = without_local_dims(graph, element);
    return type.is_tuple() ? Type::tuple(elements)
                           : Type::container(type.container_name(), elements);
  }
  if (std::ranges::none_of(type.dims(), &Dim::is_named)) return type;
  std::vector<Dim> dims(type.dims().begin(), type.dims().end());
  std::ranges::replace_if(
      dims, [&](Dim dim) { return dim.is_named() && !is_dim_of_input(graph, dim); }, Dim());
  return Type::tensor(type.dtype(), dims, type.layout());
}

}  // namespace

Type lasting_type(const Graph& graph, ValueId value) {
  const bool is_in_main = graph.region(graph.producer(value)) == graph.main_region();
  return is_in_main ? graph.type(value) : without_local_dims(graph, graph.type(value));
}

}  // namespace regraft
