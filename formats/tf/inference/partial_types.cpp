#include "formats/tf/inference/partial_types.h"

#include <algorithm>
#include <vector>

#include "formats/tf/proto/attributes.h"

namespace regraft::tf {
namespace {

Type without_rank(DType dtype) { return dtype == DType::Unknown ? Type() : Type::unranked(dtype); }

template <class Choose>
Type with_chosen_dims(Type a, Type b, Choose choose) {
  std::vector<Dim> dims(a.dims().size());
  std::ranges::transform(a.dims(), b.dims(), dims.begin(), choose);
  return Type::tensor(a.dtype(), dims);
}

}  // namespace

Type tensor_type(DType dtype, const Datum& shape) {
  const PartialShape sizes = as_shape(shape);
  return sizes ? Type::tensor(dtype, *sizes) : without_rank(dtype);
}

Type refined(Type type, Type other) {
  if (type == other || !other.has_rank() || provably_different(type, other)) return type;
  if (!type.has_rank()) return Type::tensor(type.dtype(), other.dims());
  return with_chosen_dims(type, other,
                          [](Dim a, Dim b) { return a.is_unknown() || b.is_static() ? b : a; });
}

Type generalized(Type a, Type b) {
  if (a == b) return a;
  if (!a.has_rank() || !b.has_rank() || a.dims().size() != b.dims().size()) {
    return without_rank(a.dtype());
  }
  return with_chosen_dims(a, b, [](Dim x, Dim y) { return x == y ? x : Dim(); });
}

}  // namespace regraft::tf
