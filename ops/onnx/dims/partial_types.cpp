#include "ops/onnx/dims/partial_types.h"

#include <algorithm>
#include <vector>

namespace regraft::onnx {
namespace {

/// The type with `function` applied to each of its tensors.
template <class Function>
Type map_tensors(Type type, const Function& function) {
  if (type.is_tensor()) return function(type);
  if (type.container_name().empty()) return type;
  std::vector<Type> elements(type.elements().begin(), type.elements().end());
  for (Type& element : elements) element = map_tensors(element, function);
  return Type::container(type.container_name(), elements);
}

}  // namespace

Type without_dims(Type type, const std::function<bool(Dim)>& is_dropped) {
  return map_tensors(type, [&](Type tensor) {
    if (std::ranges::none_of(tensor.dims(), is_dropped)) return tensor;
    std::vector<Dim> dims(tensor.dims().begin(), tensor.dims().end());
    std::ranges::replace_if(dims, is_dropped, Dim());
    return Type::tensor(tensor.dtype(), dims);
  });
}

Type without_other_names(Type type, const DimNames& kept) {
  return without_dims(type, [&](Dim dim) { return dim.is_named() && !kept.contains(dim.name()); });
}

Type without_shape(Type type) {
  return map_tensors(type, [](Type tensor) { return Type::unranked(tensor.dtype()); });
}

Type common_type(Type a, Type b) {
  if (a == b) return a;
  if (a.is_tensor() && b.is_tensor()) {
    const DType dtype = a.dtype() == DType::Unknown ? b.dtype() : a.dtype();
    if (!a.has_rank() || !b.has_rank() || a.dims().size() != b.dims().size()) {
      return Type::unranked(dtype);
    }
    std::vector<Dim> dims(a.dims().size());
    std::ranges::transform(a.dims(), b.dims(), dims.begin(),
                           [](Dim x, Dim y) { return x == y ? x : Dim(); });
    return Type::tensor(dtype, dims);
  }
  if (a.container_name().empty() || a.container_name() != b.container_name() ||
      a.elements().size() != b.elements().size()) {
    return {};
  }
  std::vector<Type> elements(a.elements().size());
  std::ranges::transform(a.elements(), b.elements(), elements.begin(), common_type);
  return Type::container(a.container_name(), elements);
}

Type with_elements_of(Type type, Type shapeless) {
  if (type.is_unknown()) return shapeless;
  if (type.is_tensor()) {
    if (type.dtype() != DType::Unknown) return type;
    const DType dtype = shapeless.dtype();
    return type.has_rank() ? Type::tensor(dtype, type.dims()) : Type::unranked(dtype);
  }
  if (type.container_name() != shapeless.container_name() ||
      type.elements().size() != shapeless.elements().size()) {
    return type;
  }
  std::vector<Type> elements(type.elements().size());
  std::ranges::transform(type.elements(), shapeless.elements(), elements.begin(), with_elements_of);
  return Type::container(type.container_name(), elements);
}

}  // namespace regraft::onnx
