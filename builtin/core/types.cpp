// Functions that ask about types, and make them.
#include <algorithm>

#include "builtin/core/arguments.h"
#include "builtin/core/core.h"
#include "regraft/operators.h"
#include "regraft/tensor_math.h"

namespace regraft::builtin {
namespace {

/// An argument that stands for a type, of which only the element type is wanted.
struct Typed {
  DType dtype;
};

}  // namespace
}  // namespace regraft::builtin

namespace regraft::detail {

template <>
struct Argument<builtin::Typed> {
  static constexpr std::optional<Datum::Kind> kKind = Datum::Kind::Type;
  static builtin::Typed from(const Caller& caller, const Datum& datum) {
    if (!datum.is(Datum::Kind::Value) && !datum.is(Datum::Kind::Node)) {
      return {to_type(caller, datum).dtype()};
    }
    return {session_of(caller).graph().dtype(to_value(caller, datum))};
  }
};

}  // namespace regraft::detail

namespace regraft::builtin {
namespace {

Datum type_of(Type type) { return type; }
Datum dtype_of(Typed typed) { return typed.dtype; }

Datum shape_of(Type type) {
  return type.has_rank() ? Datum::list_of(type.dims()) : Datum::unknown();
}

Datum rank_of(Type type) { return type.has_rank() ? Datum(type.dims().size()) : Datum::unknown(); }

Datum size_of(Type type) {
  if (!type.is_static()) return Datum::unknown();
  std::vector<std::int64_t> sizes(type.dims().size());
  std::ranges::transform(type.dims(), sizes.begin(), &Dim::size);
  return element_count(sizes);
}

Datum is_tuple(Type type) { return type.is_unknown() ? Datum::unknown() : Datum(type.is_tuple()); }
Datum known(const Datum& datum) { return is_known(datum); }

std::vector<Dim> to_dims(const Sequence& sizes) {
  std::vector<Dim> dims(sizes.size());
  std::ranges::transform(sizes, dims.begin(),
                         [](const Datum& size) { return unwrap_scalar(size).as_dim(); });
  return dims;
}

Datum tensor_type(DType dtype, const Sequence& dims) { return Type::tensor(dtype, to_dims(dims)); }
Datum tuple_type(const std::vector<Type>& elements) { return Type::tuple(elements); }

Datum with_shape(Type type, const Sequence& dims) {
  if (type.is_unknown()) return Datum::unknown();
  if (!type.is_tensor()) throw Error("expected a tensor's type, found " + to_string(type));
  // A layout orders the axes, so it means nothing at another rank.
  const Symbol layout = dims.size() == type.dims().size() ? type.layout() : Symbol();
  return Type::tensor(type.dtype(), to_dims(dims), layout);
}

}  // namespace

void register_types(Registry& registry) {
  registry.function("type(x)", "The type of a value or a tensor.", type_of);
  registry.function("dtype(x)", "The element type of a value, a tensor or a type.", dtype_of);
  registry.function("shape(x)", "The dims of a value, a tensor or a type.", shape_of);
  registry.function("rank(x)", "The number of dims.", rank_of);
  registry.function("size(x)", "The number of elements.", size_of);
  registry.function("is_tuple(x)", "Whether a value or a type is a tuple.", is_tuple);
  registry.function("known(x)", "Whether it holds no unknown and no dynamic dim.", known);
  registry.function("tensor(dtype, dims)", "The type of a tensor.", tensor_type);
  registry.function("tuple(types)", "The type of a tuple.", tuple_type);
  registry.function("with_shape(type, dims)",
                    "The type with other dims; at the same rank, the layout stays.", with_shape);
}

}  // namespace regraft::builtin
