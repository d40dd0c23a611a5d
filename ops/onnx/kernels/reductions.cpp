// Kernels that combine elements along axes. They work in double precision, and decline integers
// that it cannot hold exactly.
#include <algorithm>
#include <cmath>
#include <functional>

#include "ops/onnx/kernels/select.h"
#include "regraft/tensor_elements.h"
#include "regraft/tensor_math.h"

namespace regraft::onnx::kernels {
namespace {

/// Multiplications in one MatMul, so that folding stays quick.
constexpr std::size_t kMaxProducts = std::size_t{1} << 26U;

/// `number`, which must be exact if it stands for an integer.
double checked(double number, DType dtype) {
  require(is_float(dtype) || std::fabs(number) < 0x1p53);
  return number;
}

Reals exact_reals(const Tensor& tensor) {
  Reals elements = tensor.doubles();
  for (const double element : elements) checked(element, tensor.dtype());
  return elements;
}

/// A tensor's elements in groups that differ only along some axes.
struct Groups {
  Groups(const Tensor& tensor, const Ints& axes) : source(tensor) {
    element::require_numeric(tensor.dtype());
    AxisOffsets outer = identity_offsets(tensor.shape());
    AxisOffsets inner(outer.size(), Ints{0});
    std::vector<bool> is_inner(outer.size(), axes.empty());
    for (const std::int64_t axis : axes) is_inner[to_position(axis, std::ssize(outer))] = true;
    for (std::size_t i = 0; i < outer.size(); ++i) {
      if (is_inner[i]) std::swap(outer[i], inner[i]);
    }
    starts = flatten(outer);
    members = flatten(inner);
  }

  /// What `function` gives for each group's elements.
  template <class Function>
  Reals reduce(Function function) const {
    Reals results(starts.size());
    Reals group(members.size());
    for (std::size_t i = 0; i < starts.size(); ++i) {
      for (std::size_t j = 0; j < members.size(); ++j) group[j] = at(starts[i] + members[j]);
      results[i] = function(group);
    }
    return results;
  }

  double at(std::size_t offset) const {
    return checked(element::load_double(dtype, bytes, offset), dtype);
  }

  Tensor source;
  DType dtype = source.dtype();
  const char* bytes = source.bytes().data();
  Ints starts;
  Ints members;
};

template <class Function>
double sum_of(const Reals& group, DType dtype, Function function) {
  double total = 0;
  for (const double x : group) {
    total = partial_result(checked(total + checked(function(x), dtype), dtype), dtype);
  }
  return total;
}

/// The position of the first, or last, of the elements that no other beats.
template <class Beats>
std::size_t best_position(const Reals& group, bool last) {
  // Runtimes disagree on NaN.
  require(!group.empty() && std::ranges::none_of(group, [](double x) { return std::isnan(x); }));
  std::size_t best = 0;
  for (std::size_t i = 1; i < group.size(); ++i) {
    if (Beats()(group[i], group[best]) || (last && group[i] == group[best])) best = i;
  }
  return best;
}

double sum(const Reals& group, DType dtype) {
  // The sign of this sum depends on whether the runtime starts from 0.0.
  require(group.empty() || !std::ranges::all_of(group, is_negative_zero));
  return sum_of(group, dtype, std::identity());
}

double sum_of_magnitudes(const Reals& group, DType dtype) {
  return sum_of(group, dtype, [](double x) { return std::fabs(x); });
}

double sum_of_squares(const Reals& group, DType dtype) {
  return sum_of(group, dtype, [](double x) { return x * x; });
}

double product(const Reals& group, DType dtype) {
  double total = 1;
  for (const double x : group) {
    total = partial_result(checked(total * x, dtype), dtype);
    require(dtype == DType::F64 || total == 0 || round_to(DType::F32, total) != 0);
  }
  return total;
}

template <class Beats>
double extreme(const Reals& group, DType /*dtype*/) {
  const double best = group[best_position<Beats>(group, false)];
  // Which of -0.0 and 0.0 wins is up to the runtime.
  require(std::ranges::none_of(
      group, [&](double x) { return x == best && std::signbit(x) != std::signbit(best); }));
  return best;
}

double mean(const Reals& group, DType dtype) {
  require(is_float(dtype) && !group.empty());
  return sum(group, dtype) / static_cast<double>(group.size());
}

double norm(const Reals& group, DType dtype) {
  require(is_float(dtype));
  return std::sqrt(sum_of_squares(group, dtype));
}

double log_sum(const Reals& group, DType dtype) {
  require(is_float(dtype));
  return std::log(sum(group, dtype));
}

double log_sum_exp(const Reals& group, DType dtype) {
  const double peak = extreme<std::greater<>>(group, dtype);
  require(is_float(dtype) && std::isfinite(peak));
  return peak + std::log(sum_of(group, dtype, [&](double x) { return std::exp(x - peak); }));
}

template <double (*kFunction)(const Reals&, DType)>
Tensor reduce(const Operation& op) {
  const Ints axes = op.list("axes", 1);
  // Runtimes disagree on whether ReduceL1 and its like then still take magnitudes.
  require(!axes.empty() || !op.flag("noop_with_empty_axes"));
  const DType dtype = op.dtype();
  return op.result(Groups(op.operand(0), axes).reduce([&](const Reals& group) {
    return kFunction(group, dtype);
  }));
}

template <class Beats>
Tensor arg_extreme(const Operation& op) {
  const bool last = op.flag("select_last_index");
  const Groups groups(op.operand(0), {op.setting("axis").as_int()});
  return op.result(groups.reduce(
      [&](const Reals& group) { return static_cast<double>(best_position<Beats>(group, last)); }));
}

Tensor cumulative_sum(const Operation& op) {
  Groups groups(op.operand(0), {op.operand(1).int_at(0)});
  if (op.flag("reverse")) std::ranges::reverse(groups.members);
  const bool is_exclusive = op.flag("exclusive");
  const DType dtype = op.dtype();
  Reals totals(groups.source.size());
  for (const std::int64_t start : groups.starts) {
    // Adding to -0.0 leaves the first element as it is, whatever its sign.
    double total = is_exclusive ? 0.0 : -0.0;
    for (const std::int64_t member : groups.members) {
      const double before = total;
      total = partial_result(checked(total + groups.at(start + member), dtype), dtype);
      totals[start + member] = is_exclusive ? before : total;
    }
  }
  return op.result(totals);
}

Tensor matmul(const Operation& op) {
  Tensor a = op.operand(0);
  Tensor b = op.operand(1);
  require(!a.shape().empty() && !b.shape().empty() && a.size() > 0 && b.size() > 0);
  Tensor::Shape batch = op.shape();
  const std::size_t matrix_axes = (a.shape().size() > 1 ? 1 : 0) + (b.shape().size() > 1 ? 1 : 0);
  require(batch.size() >= matrix_axes);
  batch.resize(batch.size() - matrix_axes);
  if (b.shape().size() == 1) b = b.reshaped({b.shape()[0], 1});
  const std::int64_t rows = a.shape().size() > 1 ? a.shape()[a.shape().size() - 2] : 1;
  const std::int64_t depth = a.shape().back();
  const std::int64_t columns = b.shape().back();
  const std::size_t count = element_count(op.shape());
  require(b.shape()[b.shape().size() - 2] == depth && count <= kMaxProducts / depth &&
          count == element_count(batch) * rows * columns);

  const auto matrices = [&](const Tensor& tensor, std::int64_t height, std::int64_t width) {
    Tensor::Shape shape = batch;
    shape.insert(shape.end(), {height, width});
    return exact_reals(broadcast_to(tensor, shape));
  };
  const Reals left = matrices(a, rows, depth);
  const Reals right = matrices(b, depth, columns);
  const DType dtype = op.dtype();
  const bool is_exact = !is_float(dtype);
  Reals result(count);
  for (std::int64_t i = 0; i < std::ssize(left); ++i) {
    const std::int64_t row = i / depth;
    const double* const factors = &right[(row / rows * depth + i % depth) * columns];
    for (std::int64_t column = 0; column < columns; ++column) {
      const double term = left[i] * factors[column];
      double& total = result[row * columns + column];
      total = is_exact ? checked(total + checked(term, dtype), dtype) : total + term;
    }
  }
  return op.result(result);
}

constexpr Kernel kReductionsKernels[] = {
    {"ReduceSum", reduce<sum>},
    {"ReduceL1", reduce<sum_of_magnitudes>},
    {"ReduceSumSquare", reduce<sum_of_squares>},
    {"ReduceProd", reduce<product>},
    {"ReduceMax", reduce<extreme<std::greater<>>>},
    {"ReduceMin", reduce<extreme<std::less<>>>},
    {"ReduceMean", reduce<mean>},
    {"ReduceL2", reduce<norm>},
    {"ReduceLogSum", reduce<log_sum>},
    {"ReduceLogSumExp", reduce<log_sum_exp>},
    {"ArgMax", arg_extreme<std::greater<>>},
    {"ArgMin", arg_extreme<std::less<>>},
    {"CumSum", cumulative_sum},
    {"MatMul", matmul},
};

}  // namespace

std::span<const Kernel> reduction_kernels() { return kReductionsKernels; }

}  // namespace regraft::onnx::kernels
