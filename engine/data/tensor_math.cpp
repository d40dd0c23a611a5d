#include "regraft/tensor_math.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "engine/data/arithmetic.h"
#include "regraft/error.h"
#include "regraft/limits.h"
#include "regraft/tensor_blocks.h"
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

  /// A cursor that has made this many moves from the start.
  Cursor at(std::size_t moves) const {
    Cursor moved = *this;
    for (auto axis = moved.axes_.begin(); moves > 0; moves /= axis++->size) {
      axis->position = static_cast<std::int64_t>(moves % axis->size);
      moved.offset_ += axis->position * axis->stride;
    }
    return moved;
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

  BroadcastReader at(std::size_t position) const {
    BroadcastReader moved = *this;
    moved.cursor_ = cursor_.at(position);
    return moved;
  }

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
void copy_elements(const char* source, char* target, std::size_t count, Next& next) {
  for (std::size_t i = 0; i < count; ++i) {
    std::memcpy(target + i * kBytes, source + next() * kBytes, kBytes);
  }
}

/// A tensor of that shape with the elements at some offsets. `offsets_from(i)` is a function that
/// gives them in turn, starting with the one for element `i`.
template <class OffsetsFrom>
Tensor gather(const Tensor& tensor, Shape shape, const OffsetsFrom& offsets_from) {
  const DType dtype = tensor.dtype();
  const std::size_t count = element_count(shape);
  if (dtype == DType::String) {
    check_list_size(count);
    const std::vector<std::string> strings = tensor.strings();
    std::vector<std::string> chosen(count);
    std::size_t size = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string& text = chosen[i] = strings[offsets_from(i)()];
      element::check_byte_size(size += text.size());
    }
    return Tensor::from_strings(std::move(shape), chosen);
  }
  const std::size_t width = bit_width(dtype);
  if (width == 0) element::require_numeric(dtype);
  const char* const source = tensor.bytes().data();
  return fill_in_blocks(dtype, std::move(shape), [&](Block block, char* bytes) {
    auto next = offsets_from(block.first);
    switch (width) {
      case 8: return copy_elements<1>(source, bytes, block.count, next);
      case 16: return copy_elements<2>(source, bytes, block.count, next);
      case 32: return copy_elements<4>(source, bytes, block.count, next);
      case 64: return copy_elements<8>(source, bytes, block.count, next);
      case 128: return copy_elements<16>(source, bytes, block.count, next);
      default:
        for (std::size_t i = 0; i < block.count; ++i) {
          element::store_packed(bytes, i, width, element::load_packed(source, next(), width));
        }
    }
  });
}

/// The elements at the cursor's offsets, after it has made `skipped` moves.
Tensor gather_along(const Tensor& tensor, Shape shape, const Cursor& cursor,
                    std::size_t skipped = 0) {
  return gather(tensor, std::move(shape), [&](std::size_t first) {
    return [moving = cursor.at(skipped + first)]() mutable { return moving.next(); };
  });
}

Cursor broadcasting_cursor(const Tensor& tensor, const Shape& shape) {
  if (broadcast(tensor.shape(), shape) != shape) {
    throw Error(fmt::format("cannot broadcast {} to [{}]", to_string(tensor.type()),
                            fmt::join(shape, ", ")));
  }
  return {shape, strides_of(tensor.shape(), shape.size())};
}

}  // namespace

Tensor elementwise(Operator op, const Tensor& a, const Tensor& b) {
  element::require_numeric(a.dtype());
  element::require_numeric(b.dtype());
  const DType common = promote(a.dtype(), b.dtype());
  const DType dtype = result_dtype(op, common);
  Shape shape = broadcast(a.shape(), b.shape());
  const BroadcastReader all_left(a, shape);
  const BroadcastReader all_right(b, shape);
  return fill_in_blocks(dtype, std::move(shape), [&](Block block, char* bytes) {
    BroadcastReader left = all_left.at(block.first);
    BroadcastReader right = all_right.at(block.first);
    if (is_float(common) || is_float(dtype)) {
      for (std::size_t i = 0; i < block.count; ++i) {
        const double result = float_result(op, left.next_double(), right.next_double());
        element::store_double(dtype, bytes, i, result);
      }
    } else {
      for (std::size_t i = 0; i < block.count; ++i) {
        const std::int64_t result = int_result(op, dtype, left.next_int(), right.next_int());
        element::store_int(dtype, bytes, i, result);
      }
    }
  });
}

Tensor map_floats(const Tensor& tensor, double (*function)(double)) {
  const DType from = tensor.dtype();
  element::require_numeric(from);
  const DType dtype = is_float(from) ? from : DType::F64;
  const char* const source = tensor.bytes().data();
  return fill_in_blocks(dtype, tensor.shape(), [=](Block block, char* bytes) {
    for (std::size_t i = 0; i < block.count; ++i) {
      const double number = element::load_double(from, source, block.first + i);
      element::store_double(dtype, bytes, i, function(number));
    }
  });
}

Tensor cast(const Tensor& tensor, DType dtype) {
  const DType from = tensor.dtype();
  if (from == dtype) return tensor;
  element::require_numeric(from);
  element::require_numeric(dtype);
  const bool as_floats = is_float(from) || (from == DType::U64 && is_float(dtype));
  const char* const source = tensor.bytes().data();
  return fill_in_blocks(dtype, tensor.shape(), [=](Block block, char* bytes) {
    for (std::size_t i = 0; i < block.count; ++i) {
      if (as_floats) {
        element::store_double(dtype, bytes, i, element::load_double(from, source, block.first + i));
      } else {
        element::store_int(dtype, bytes, i, element::load_int(from, source, block.first + i));
      }
    }
  });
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
  const Cursor cursor(shape, strides);
  return gather_along(tensor, std::move(shape), cursor);
}

Tensor broadcast_to(const Tensor& tensor, Shape shape) {
  if (tensor.shape() == shape) return tensor;
  const Cursor cursor = broadcasting_cursor(tensor, shape);
  return gather_along(tensor, std::move(shape), cursor);
}

Tensor broadcast_block(const Tensor& tensor, const Shape& shape, Block block) {
  return gather_along(tensor, {static_cast<std::int64_t>(block.count)},
                      broadcasting_cursor(tensor, shape), block.first);
}

Tensor take_rows(const Tensor& tensor, std::span<const std::size_t> rows) {
  Shape shape = tensor.shape();
  shape.at(0) = static_cast<std::int64_t>(rows.size());
  const std::size_t row_size = element_count(std::span(shape).subspan(1));
  return gather(tensor, std::move(shape), [&](std::size_t first) {
    return [&, taken = first]() mutable {
      const std::size_t position = taken++;
      return rows[position / row_size] * row_size + position % row_size;
    };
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
  return gather(tensor, std::move(shape), [&](std::size_t first) {
    return [last = tensor.size() - 1, row = rows.data() + first / columns.size(),
            column = first % columns.size(), columns]() mutable {
      const std::size_t offset =
          static_cast<std::size_t>(*row) + static_cast<std::size_t>(columns[column]);
      if (++column == columns.size()) {
        column = 0;
        ++row;
      }
      return std::min(offset, last);
    };
  });
}

}  // namespace regraft
