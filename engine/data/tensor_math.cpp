#include "regraft/tensor_math.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/data/arithmetic.h"
#include "regraft/error.h"
#include "regraft/limits.h"
#include "regraft/tensor_elements.h"

namespace regraft {
namespace {

using Shape = Tensor::Shape;

/// Walks a shape in row-major order, and tracks an offset that has its own stride on each axis.
class Cursor {
 public:
  Cursor(const Shape& shape, const Shape& strides) {
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (shape[axis] != 1) axes_.push_back({.size = shape[axis], .stride = strides[axis]});
    }
  }

  /// Gives the offset, and moves on.
  std::size_t next() {
    const std::int64_t current = offset_;
    for (Axis& axis : axes_) {
      if (++axis.position < axis.size) {
        offset_ += axis.stride;
        break;
      }
      offset_ -= axis.stride * (axis.size - 1);
      axis.position = 0;
    }
    return current;
  }

 private:
  struct Axis {
    std::int64_t size = 0;
    std::int64_t stride = 0;
    std::int64_t position = 0;
  };

  /// Innermost first.
  std::vector<Axis> axes_;
  std::int64_t offset_ = 0;
};

/// Row-major strides, aligned to the last of `rank` axes, and 0 where the shape would broadcast.
Shape strides_of(const Shape& shape, std::size_t rank) {
  Shape strides(rank, 0);
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const std::int64_t size = shape[shape.size() - back];
    if (size != 1) strides[rank - back] = stride;
    stride *= size;
  }
  return strides;
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape shape = a.size() > b.size() ? a : b;
  for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const std::int64_t x = a[a.size() - back];
    const std::int64_t y = b[b.size() - back];
    if (x != y && x != 1 && y != 1) {
      throw Error(fmt::format("the shapes [{}] and [{}] do not broadcast", fmt::join(a, ", "),
                              fmt::join(b, ", ")));
    }
    shape[shape.size() - back] = x == 1 ? y : x;
  }
  return shape;
}

/// Reads a tensor's elements in the order of a shape that it broadcasts to.
class BroadcastReader {
 public:
  BroadcastReader(const Tensor& tensor, const Shape& shape)
      : dtype_(tensor.dtype()),
        bytes_(tensor.bytes().data()),
        cursor_(shape, strides_of(tensor.shape(), shape.size())) {}

  double next_double() { return element::load_double(dtype_, bytes_, cursor_.next()); }
  std::int64_t next_int() {
    const std::int64_t number = element::load_int(dtype_, bytes_, cursor_.next());
    if (dtype_ == DType::U64 && number < 0) throw Error("integer overflow: a u64 is past 2 ** 63");
    return number;
  }

 private:
  DType dtype_;
  const char* bytes_;
  Cursor cursor_;
};

DType wider(DType a, DType b) { return bit_width(a) >= bit_width(b) ? a : b; }

/// The narrowest type that holds the values of both.
DType promote(DType a, DType b) {
  if (a == b || b == DType::Bool) return a;
  if (a == DType::Bool) return b;
  if (is_float(a) && is_float(b)) return bit_width(a) == bit_width(b) ? DType::F32 : wider(a, b);
  if (is_float(b) || (is_unsigned_integer(a) && is_signed_integer(b))) return promote(b, a);
  if (is_float(a)) {
    return bit_width(b) <= 8 ? a : wider(a, bit_width(b) <= 16 ? DType::F32 : DType::F64);
  }
  if (is_signed_integer(a) == is_signed_integer(b)) return wider(a, b);
  if (b == DType::U64) return DType::F64;
  return wider(a, dtype_named(fmt::format("i{}", 2 * bit_width(b))));
}

DType result_dtype(Operator op, DType common) {
  if (!is_arithmetic(op)) return DType::Bool;
  if (op == Operator::Divide && !is_float(common)) return DType::F64;
  return common == DType::Bool ? DType::I64 : common;
}

std::int64_t int_result(Operator op, DType dtype, std::int64_t a, std::int64_t b) {
  if (!is_arithmetic(op)) return satisfies(op, a <=> b) ? 1 : 0;
  const std::int64_t result = int_arithmetic(op, a, b);
  if (!element::fits(dtype, result)) {
    throw Error(fmt::format("integer overflow in {} {} {}, which does not fit in {}", a,
                            spelling(op), b, to_string(dtype)));
  }
  return result;
}

double float_result(Operator op, double a, double b) {
  if (!is_arithmetic(op)) return satisfies(op, a <=> b) ? 1 : 0;
  return float_arithmetic(op, a, b);
}

/// A width that the compiler knows makes each copy one move.
template <std::size_t kBytes, class Next>
void copy_elements(const char* source, std::string& target, Next& next) {
  char* const end = target.data() + target.size();
  for (char* place = target.data(); place != end; place += kBytes) {
    std::memcpy(place, source + next() * kBytes, kBytes);
  }
}

/// A tensor of that shape whose elements, in turn, are those at the offsets that `next` gives.
template <class Next>
Tensor gather(const Tensor& tensor, Shape shape, Next next) {
  const DType dtype = tensor.dtype();
  const std::size_t count = element_count(shape);
  if (dtype == DType::String) {
    check_list_size(count);
    const std::vector<std::string> strings = tensor.strings();
    std::vector<std::string> chosen(count);
    std::size_t size = 0;
    for (std::string& text : chosen) {
      text = strings[next()];
      element::check_byte_size(size += text.size());
    }
    return Tensor::from_strings(std::move(shape), chosen);
  }
  const std::size_t width = bit_width(dtype);
  if (width == 0) element::require_numeric(dtype);
  std::string bytes = element::allocate(dtype, count);
  const char* const source = tensor.bytes().data();
  switch (width) {
    case 8: copy_elements<1>(source, bytes, next); break;
    case 16: copy_elements<2>(source, bytes, next); break;
    case 32: copy_elements<4>(source, bytes, next); break;
    case 64: copy_elements<8>(source, bytes, next); break;
    case 128: copy_elements<16>(source, bytes, next); break;
    default:
      for (std::size_t i = 0; i < count; ++i) {
        element::store_packed(bytes.data(), i, width, element::load_packed(source, next(), width));
      }
  }
  return Tensor::from_bytes(dtype, std::move(shape), std::move(bytes));
}

}  // namespace

Tensor elementwise(Operator op, const Tensor& a, const Tensor& b) {
  element::require_numeric(a.dtype());
  element::require_numeric(b.dtype());
  const DType common = promote(a.dtype(), b.dtype());
  const DType dtype = result_dtype(op, common);
  Shape shape = broadcast(a.shape(), b.shape());
  const std::size_t count = element_count(shape);
  std::string bytes = element::allocate(dtype, count);
  BroadcastReader left(a, shape);
  BroadcastReader right(b, shape);
  if (is_float(common) || is_float(dtype)) {
    for (std::size_t i = 0; i < count; ++i) {
      const double result = float_result(op, left.next_double(), right.next_double());
      element::store_double(dtype, bytes.data(), i, result);
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      const std::int64_t result = int_result(op, dtype, left.next_int(), right.next_int());
      element::store_int(dtype, bytes.data(), i, result);
    }
  }
  return Tensor::from_bytes(dtype, std::move(shape), std::move(bytes));
}

Tensor map_floats(const Tensor& tensor, double (*function)(double)) {
  const DType from = tensor.dtype();
  element::require_numeric(from);
  const DType dtype = is_float(from) ? from : DType::F64;
  const std::size_t count = tensor.size();
  std::string bytes = element::allocate(dtype, count);
  const char* const source = tensor.bytes().data();
  for (std::size_t i = 0; i < count; ++i) {
    element::store_double(dtype, bytes.data(), i, function(element::load_double(from, source, i)));
  }
  return Tensor::from_bytes(dtype, tensor.shape(), std::move(bytes));
}

Tensor cast(const Tensor& tensor, DType dtype) {
  const DType from = tensor.dtype();
  if (from == dtype) return tensor;
  element::require_numeric(from);
  element::require_numeric(dtype);
  const bool as_floats = is_float(from) || (from == DType::U64 && is_float(dtype));
  const std::size_t count = tensor.size();
  std::string bytes = element::allocate(dtype, count);
  const char* const source = tensor.bytes().data();
  for (std::size_t i = 0; i < count; ++i) {
    if (as_floats) {
      element::store_double(dtype, bytes.data(), i, element::load_double(from, source, i));
    } else {
      element::store_int(dtype, bytes.data(), i, element::load_int(from, source, i));
    }
  }
  return Tensor::from_bytes(dtype, tensor.shape(), std::move(bytes));
}

Tensor transpose(const Tensor& tensor, std::span<const std::int64_t> permutation) {
  const std::size_t rank = tensor.shape().size();
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::ranges::is_permutation(permutation, axes)) {
    throw Error(fmt::format("[{}] is not a permutation of the axes of {}",
                            fmt::join(permutation, ", "), to_string(tensor.type())));
  }
  const Shape old_strides = strides_of(tensor.shape(), rank);
  Shape shape(rank);
  Shape strides(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    shape[axis] = tensor.shape()[permutation[axis]];
    strides[axis] = old_strides[permutation[axis]];
  }
  Cursor cursor(shape, strides);
  return gather(tensor, std::move(shape), [&] { return cursor.next(); });
}

Tensor broadcast_to(const Tensor& tensor, Shape shape) {
  if (tensor.shape() == shape) return tensor;
  if (broadcast(tensor.shape(), shape) != shape) {
    throw Error(fmt::format("cannot broadcast {} to [{}]", to_string(tensor.type()),
                            fmt::join(shape, ", ")));
  }
  Cursor cursor(shape, strides_of(tensor.shape(), shape.size()));
  return gather(tensor, std::move(shape), [&] { return cursor.next(); });
}

Tensor take_rows(const Tensor& tensor, std::span<const std::size_t> rows) {
  Shape shape = tensor.shape();
  shape.at(0) = static_cast<std::int64_t>(rows.size());
  const std::size_t row_size = element_count(std::span(shape).subspan(1));
  std::size_t taken = 0;
  return gather(tensor, std::move(shape), [&] {
    const std::size_t position = taken++;
    return rows[position / row_size] * row_size + position % row_size;
  });
}

Tensor take(const Tensor& tensor, std::span<const std::int64_t> rows,
            std::span<const std::int64_t> columns, Shape shape) {
  const std::size_t count = element_count(shape);
  if (count != rows.size() * columns.size() || (count != 0 && tensor.size() == 0)) {
    throw Error(fmt::format("cannot take [{}] from {} by {} rows and {} columns",
                            fmt::join(shape, ", "), to_string(tensor.type()), rows.size(),
                            columns.size()));
  }
  return gather(
      tensor, std::move(shape),
      [last = tensor.size() - 1, row = rows.begin(), column = columns.begin(), columns]() mutable {
        const std::size_t offset =
            static_cast<std::size_t>(*row) + static_cast<std::size_t>(*column);
        if (++column == columns.end()) {
          column = columns.begin();
          ++row;
        }
        return std::min(offset, last);
      });
}

}  // namespace regraft
