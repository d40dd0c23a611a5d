#include "regraft/tensor_math.h"

#include <fmt/core.h>

#include <algorithm>

#include "regraft/error.h"
#include "regraft/limits.h"
#include "regraft/operators.h"
#include "regraft/tensor_elements.h"

namespace regraft {
namespace {

using Kind = Datum::Kind;

/// Nested lists as a shape and the elements in row-major order.
class Flattened {
 public:
  explicit Flattened(const Datum& data) { add(data, 0); }

  DType natural_dtype() const {
    const auto has = [&](Kind kind) {
      return std::ranges::find(leaves_, kind, &Datum::kind) != leaves_.end();
    };
    if (has(Kind::String)) return DType::String;
    if (has(Kind::Float)) return DType::F32;
    return has(Kind::Int) || leaves_.empty() ? DType::I64 : DType::Bool;
  }

  /// Whether `dtype`, which is numeric, holds the elements with no more loss than rounding.
  bool fits(DType dtype) const {
    return is_float(dtype) || std::ranges::all_of(leaves_, [&](const Datum& leaf) {
             return !leaf.is(Kind::Float) && element::fits(dtype, leaf.as_int());
           });
  }

  Tensor to_tensor(DType dtype) const {
    if (dtype == DType::String) {
      std::vector<std::string> strings(leaves_.size());
      std::ranges::transform(leaves_, strings.begin(), &Datum::as_string);
      return Tensor::from_strings(shape_, strings);
    }
    element::require_numeric(dtype);
    std::string bytes = element::allocate(dtype, leaves_.size());
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      const Datum& leaf = leaves_[i];
      if (leaf.is(Kind::Float)) {
        element::store_double(dtype, bytes.data(), i, leaf.as_float());
      } else if (!is_integer(dtype) || element::fits(dtype, leaf.as_int())) {
        element::store_int(dtype, bytes.data(), i, leaf.as_int());
      } else {
        throw Error(fmt::format("{} does not fit in {}", leaf.as_int(), to_string(dtype)));
      }
    }
    return Tensor::from_bytes(dtype, shape_, std::move(bytes));
  }

 private:
  void add(const Datum& data, std::size_t axis) {
    const Datum plain = unwrap_scalar(data);
    if (plain.is(Kind::List) || plain.is(Kind::Tensor)) {
      add_rows(elements(nullptr, plain).as_list(), axis);
      return;
    }
    if (!plain.is_number() && !plain.is(Kind::String)) {
      throw Error(fmt::format("a tensor cannot hold {}", describe(plain.kind())));
    }
    if (axis != shape_.size()) refuse_ragged();
    check_list_size(leaves_.size() + 1);
    leaves_.push_back(plain);
  }

  void add_rows(const List& rows, std::size_t axis) {
    const DatumWalk::Level level(walk_, rows.size());
    const auto size = static_cast<std::int64_t>(rows.size());
    if (axis == shape_.size() && leaves_.empty()) shape_.push_back(size);
    if (axis >= shape_.size() || shape_[axis] != size) refuse_ragged();
    for (const Datum& row : rows) add(row, axis + 1);
  }

  [[noreturn]] static void refuse_ragged() {
    throw Error("the rows of a tensor must all have one shape");
  }

  DatumWalk walk_;
  Tensor::Shape shape_;
  List leaves_;
};

}  // namespace

Datum element_at(const Tensor& tensor, std::size_t offset) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::String) return tensor.strings().at(offset);
  if (dtype == DType::F32) return Datum::single(static_cast<float>(tensor.double_at(offset)));
  if (is_float(dtype)) return tensor.double_at(offset);
  const std::int64_t number = tensor.int_at(offset);
  if (dtype == DType::Bool) return number != 0;
  // Ints have 64 bits with the sign, so the upper half of u64 can only be approximated.
  if (dtype == DType::U64 && number < 0) return tensor.double_at(offset);
  return number;
}

std::optional<std::string> large_digits_at(const Tensor& tensor, std::size_t offset) {
  if (tensor.dtype() != DType::U64 || tensor.int_at(offset) >= 0) return std::nullopt;
  return std::to_string(static_cast<std::uint64_t>(tensor.int_at(offset)));
}

List flat_elements(const Tensor& tensor) {
  check_list_size(tensor.size());
  if (tensor.dtype() == DType::String) return Datum::list_of(tensor.strings()).as_list();
  List flat(tensor.size());
  for (std::size_t i = 0; i < flat.size(); ++i) flat[i] = element_at(tensor, i);
  return flat;
}

Datum unwrap_scalar(const Datum& datum) {
  if (!datum.is(Kind::Tensor)) return datum;
  const Tensor tensor = datum.as_tensor();
  return tensor.shape().empty() ? element_at(tensor, 0) : datum;
}

Tensor make_tensor(const Datum& data, DType dtype) {
  if (data.is(Kind::Tensor)) {
    return dtype == DType::Unknown ? data.as_tensor() : cast(data.as_tensor(), dtype);
  }
  const Flattened flat(data);
  return flat.to_tensor(dtype == DType::Unknown ? flat.natural_dtype() : dtype);
}

Tensor make_operand(const Datum& data, const Tensor& tensor) {
  if (data.is(Kind::Tensor)) return data.as_tensor();
  element::require_numeric(tensor.dtype());
  const Flattened flat(data);
  if (flat.fits(tensor.dtype())) return flat.to_tensor(tensor.dtype());
  return flat.to_tensor(flat.fits(DType::I64) ? DType::I64 : DType::F64);
}

}  // namespace regraft
