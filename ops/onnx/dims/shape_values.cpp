#include "ops/onnx/dims/shape_values.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "engine/support/scoped.h"
#include "regraft/error.h"

namespace regraft::onnx {
namespace {

// Nothing is remembered between evaluations, since rules change the graph, so each is cut short.
constexpr int kMaxVisits = 400;
constexpr int kMaxDepth = 40;
/// An evaluation that reads a shape may set off its inference, and that another evaluation.
constexpr int kMaxNesting = 8;

/// How many elements the value has, if it is of a type that shapes are computed in.
std::optional<std::size_t> length_of(Type type, std::size_t max_rank = 1) {
  const DType dtype = type.dtype();
  if (dtype != DType::I64 && dtype != DType::I32 && dtype != DType::Bool) return std::nullopt;
  if (!type.is_static() || type.dims().size() > max_rank) return std::nullopt;
  std::size_t length = 1;
  for (const Dim dim : type.dims()) length *= std::min<std::size_t>(dim.size(), kMaxElements + 1);
  return length <= kMaxElements ? std::optional(length) : std::nullopt;
}

class Evaluator {
 public:
  explicit Evaluator(const Typing& typing) : typing_(typing), graph_(typing.graph()) {}

  std::optional<Extents> evaluate(ValueId value, std::size_t max_rank = 1);

  /// The elements of a scalar or a vector. Empty if their number is unknown.
  Extents operand(const TypedNode& node, std::size_t position) { return read(node, position, 1); }
  /// As above for the first operand, which may also be a matrix, as pads are while being reordered.
  Extents matrix(const TypedNode& node) { return read(node, 0, 2); }

 private:
  Extents read(const TypedNode& node, std::size_t position, std::size_t max_rank) {
    const ValueId value = graph_.operand(node.node(), position);
    return value ? evaluate(value, max_rank).value_or(Extents()) : Extents();
  }
  Extents compute(ValueId value);

  const Typing& typing_;
  const Graph& graph_;
  int visits_ = 0;
  int depth_ = 0;
};

// Each function below gives a node's elements, or too few of them if it cannot.

Extents same_elements(Evaluator& evaluator, const TypedNode& node) {
  return evaluator.matrix(node);
}

Extents repeated(const TypedNode& node, Extent element) {
  const Type type = node.typing().of(node.graph().output(node.node()));
  return Extents(length_of(type).value_or(0), element);
}

Extents expand(Evaluator& evaluator, const TypedNode& node) {
  const Extents elements = evaluator.operand(node, 0);
  return elements.size() == 1 ? repeated(node, elements.front()) : elements;
}

Extents shape(Evaluator& /*evaluator*/, const TypedNode& node) {
  return node.has_rank(0) ? selected_dims(node) : Extents();
}

Extents size(Evaluator& /*evaluator*/, const TypedNode& node) {
  return node.has_rank(0) ? Extents{product(node.shape(0))} : Extents();
}

Extent equal(Extent a, Extent b) {
  if (a.is(b)) return 1;
  return a.is_below(b) || b.is_below(a) ? 0 : Extent();
}

Extent less(Extent a, Extent b) {
  if (a.is_below(b)) return 1;
  return b.is_at_most(a) ? 0 : Extent();
}

Extent negation(Extent truth) { return truth.is_number() ? 1 - truth : Extent(); }

/// The whole numbers among a float constant's elements, as the dynamo exporter writes some bounds.
Extents whole_numbers(const TypedNode& node) {
  const auto tensor = node.graph().constant(node.graph().operand(node.node(), 0));
  if (!tensor || tensor->size() > kMaxElements) return {};
  Extents elements(tensor->size());
  for (std::size_t i = 0; i < elements.size(); ++i) {
    const double number = tensor->double_at(i);
    if (number == std::trunc(number) && std::fabs(number) < kDimLimit) {
      elements[i] = static_cast<std::int64_t>(number);
    }
  }
  return elements;
}

Extents cast(Evaluator& evaluator, const TypedNode& node) {
  Extents elements =
      is_float(node.type(0).dtype()) ? whole_numbers(node) : evaluator.operand(node, 0);
  if (node.typing().of(node.graph().output(node.node())).dtype() == DType::Bool) {
    for (Extent& element : elements) element = negation(equal(element, 0));
  }
  return elements;
}

Extents concat(Evaluator& evaluator, const TypedNode& node) {
  Extents elements;
  for (std::size_t i = 0; i < node.operand_count() && elements.size() <= kMaxElements; ++i) {
    const Extents part = evaluator.operand(node, i);
    elements.insert(elements.end(), part.begin(), part.end());
  }
  return elements;
}

Extents gather(Evaluator& evaluator, const TypedNode& node) {
  const Extents data = evaluator.operand(node, 0);
  if (data.empty()) return {};
  Extents elements = evaluator.operand(node, 1);
  for (Extent& element : elements) {
    element = element.is_number() ? data[to_position(element.number(), data.size())] : Extent();
  }
  return elements;
}

Extents slice(Evaluator& evaluator, const TypedNode& node) {
  const auto setting = [&](std::string_view name, std::size_t operand, Extent fallback) {
    if (!node.has(operand) && node.attribute(name) == nullptr) return fallback;
    const Ints listed = node.integers(name);
    const Extents values = node.has(operand) ? evaluator.operand(node, operand)
                                             : Extents(listed.begin(), listed.end());
    return values.size() == 1 ? values.front() : Extent();
  };
  const Extents data = evaluator.matrix(node);
  if (data.empty() || (node.rank(0) > 1 && !setting("axes", 3, 0).is(0))) return {};
  const std::int64_t rows = node.shape(0, 1)[0].number();
  const std::int64_t width = std::ssize(data) / rows;
  const Extent step = setting("steps", 4, 1);
  const auto [first, count] =
      slice_range(rows, setting("starts", 1, {}), setting("ends", 2, {}), step);
  if (!first.is_number() || !count.is_number()) return {};
  Extents elements;
  for (std::int64_t i = 0; i < count.number(); ++i) {
    const auto row = data.begin() + to_position(first.number() + i * step.number(), rows) * width;
    elements.insert(elements.end(), row, row + width);
  }
  return elements;
}

Extents transpose(Evaluator& evaluator, const TypedNode& node) {
  const Extents data = evaluator.matrix(node);
  if (data.empty() || node.rank(0) != 2 || node.integers("perm", {1, 0}) != Ints{1, 0}) return {};
  const auto rows = static_cast<std::size_t>(node.shape(0)[0].number());
  Extents elements(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    elements[i] = data[i % rows * (data.size() / rows) + i / rows];
  }
  return elements;
}

Extents split(Evaluator& evaluator, const TypedNode& node, ValueId piece) {
  const Extents data = evaluator.operand(node, 0);
  std::size_t first = 0;
  for (const ValueId output : node.graph().outputs(node.node())) {
    const auto length = length_of(node.typing().of(output));
    if (!length || first + *length > data.size()) break;
    if (output == piece) return {data.begin() + first, data.begin() + first + *length};
    first += *length;
  }
  return {};
}

Extents constant_of_shape(Evaluator& /*evaluator*/, const TypedNode& node) {
  const Datum* const value = node.attribute("value");
  require(value != nullptr && value->as_tensor().size() == 1);
  return repeated(node, value->as_tensor().int_at(0));
}

Extents reduce_product(Evaluator& evaluator, const TypedNode& node) {
  const Extents data = evaluator.operand(node, 0);
  if (data.empty() || node.integer("noop_with_empty_axes", 0) != 0) return {};
  return {product(data)};
}

Extent element_at(const Extents& elements, std::size_t index) {
  if (elements.size() == 1) return elements.front();
  return index < elements.size() ? elements[index] : Extent();
}

Extents where(Evaluator& evaluator, const TypedNode& node) {
  const Extents condition = evaluator.operand(node, 0);
  const Extents yes = evaluator.operand(node, 1);
  const Extents no = evaluator.operand(node, 2);
  Extents elements(std::max({condition.size(), yes.size(), no.size()}));
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (element_at(condition, i).is(1) || element_at(yes, i).is(element_at(no, i))) {
      elements[i] = element_at(yes, i);
    } else if (element_at(condition, i).is(0)) {
      elements[i] = element_at(no, i);
    }
  }
  return elements;
}

template <Extent (*kFunction)(Extent)>
Extents map(Evaluator& evaluator, const TypedNode& node) {
  Extents elements = evaluator.operand(node, 0);
  std::ranges::transform(elements, elements.begin(), kFunction);
  return elements;
}

template <Extent (*kFunction)(Extent, Extent)>
Extents combine(Evaluator& evaluator, const TypedNode& node) {
  Extents elements = evaluator.operand(node, 0);
  for (std::size_t operand = 1; operand < node.operand_count(); ++operand) {
    const Extents left = std::move(elements);
    const Extents right = evaluator.operand(node, operand);
    elements = Extents(std::max(left.size(), right.size()));
    for (std::size_t i = 0; i < elements.size(); ++i) {
      elements[i] = kFunction(element_at(left, i), element_at(right, i));
    }
  }
  return elements;
}

Extent sum(Extent a, Extent b) { return a + b; }
Extent difference(Extent a, Extent b) { return a - b; }
Extent times(Extent a, Extent b) { return a * b; }
// Div truncates and Mod has two sign conventions, none of which matters without negative numbers.
Extent divide(Extent a, Extent b) { return a.is_non_negative() ? floor_divide(a, b) : Extent(); }
Extent modulo(Extent a, Extent b) { return a - divide(a, b) * b; }
Extent negative(Extent a) { return a * -1; }
Extent absolute(Extent a) { return maximum(a, negative(a)); }
Extent greater(Extent a, Extent b) { return less(b, a); }
Extent less_or_equal(Extent a, Extent b) { return negation(less(b, a)); }
Extent greater_or_equal(Extent a, Extent b) { return negation(less(a, b)); }
Extent both(Extent a, Extent b) { return a.is(0) || b.is(0) ? 0 : a * b; }
Extent either(Extent a, Extent b) { return negation(both(negation(a), negation(b))); }

using Kernel = Extents (*)(Evaluator&, const TypedNode&);

Kernel find_kernel(Symbol op) {
  static const std::unordered_map<Symbol, Kernel> kernels = {
      {Symbol("Abs"), map<absolute>},
      {Symbol("Add"), combine<sum>},
      {Symbol("And"), combine<both>},
      {Symbol("Cast"), cast},
      {Symbol("CastLike"), cast},
      {Symbol("Concat"), concat},
      {Symbol("ConstantOfShape"), constant_of_shape},
      {Symbol("Div"), combine<divide>},
      {Symbol("Equal"), combine<equal>},
      {Symbol("Expand"), expand},
      {Symbol("Gather"), gather},
      {Symbol("Greater"), combine<greater>},
      {Symbol("GreaterOrEqual"), combine<greater_or_equal>},
      {Symbol("Identity"), same_elements},
      {Symbol("Less"), combine<less>},
      {Symbol("LessOrEqual"), combine<less_or_equal>},
      {Symbol("Max"), combine<maximum>},
      {Symbol("Min"), combine<minimum>},
      {Symbol("Mod"), combine<modulo>},
      {Symbol("Mul"), combine<times>},
      {Symbol("Neg"), map<negative>},
      {Symbol("Not"), map<negation>},
      {Symbol("Or"), combine<either>},
      {Symbol("ReduceProd"), reduce_product},
      {Symbol("Reshape"), same_elements},
      {Symbol("Shape"), shape},
      {Symbol("Size"), size},
      {Symbol("Slice"), slice},
      {Symbol("Squeeze"), same_elements},
      {Symbol("Sub"), combine<difference>},
      {Symbol("Transpose"), transpose},
      {Symbol("Unsqueeze"), same_elements},
      {Symbol("Where"), where},
  };
  const auto found = kernels.find(op);
  return found == kernels.end() ? nullptr : found->second;
}

Extents Evaluator::compute(ValueId value) {
  static const Symbol split_op("Split");
  if (const auto tensor = graph_.constant(value)) {
    Extents elements(tensor->size());
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = tensor->int_at(i);
    return elements;
  }
  const TypedNode node(typing_, graph_.producer(value));
  if (!node.is_standard()) return {};
  if (graph_.op(node.node()) == split_op) return split(*this, node, value);
  const Kernel kernel = find_kernel(graph_.op(node.node()));
  const bool knows_matrices = kernel == same_elements || kernel == slice || kernel == transpose;
  if (kernel == nullptr || (typing_.of(value).dims().size() > 1 && !knows_matrices)) return {};
  return kernel(*this, node);
}

std::optional<Extents> Evaluator::evaluate(ValueId value, std::size_t max_rank) {
  const Type type = typing_.of(value);
  const auto length = length_of(type, max_rank);
  if (!length) return std::nullopt;
  Extents elements;
  if (++visits_ <= kMaxVisits && depth_ < kMaxDepth) {
    ++depth_;
    try {
      elements = compute(value);
    } catch (const Error&) {
      elements.clear();  // A malformed node has unknown elements.
    }
    --depth_;
  }
  if (elements.size() != *length) return Extents(*length);
  if (type.dtype() == DType::I32) {
    const auto wraps = [](Extent x) { return x.number() < INT32_MIN || x.number() > INT32_MAX; };
    std::ranges::replace_if(elements, wraps, Extent());
  }
  return elements;
}

/// Where an index that may count from the back falls, between `low` and `high`.
Extent clamp_index(Extent index, Extent size, Extent low, Extent high) {
  if (index.is_number() && !size.is_number()) {
    if (index.number() >= kDimLimit) return high;
    if (index.number() <= -kDimLimit) return minimum(low, high);
  }
  if (index.is_non_negative()) return minimum(index, high);
  // `x[-n:]` of `n` elements starts at the front, also if `n` is 0.
  if (low.is(0) && high.is(size) && (index + size).is(0)) return 0;
  return index.is_below(0) ? minimum(maximum(index + size, low), high) : Extent();
}

}  // namespace

std::optional<Extents> evaluate_elements(const Typing& typing, ValueId value) {
  thread_local int nesting = 0;
  if (nesting == kMaxNesting) return std::nullopt;
  const Scoped nested(nesting, nesting + 1);
  return Evaluator(typing).evaluate(value);
}

std::optional<Ints> to_numbers(const std::optional<Extents>& elements) {
  if (!elements || !std::ranges::all_of(*elements, &Extent::is_number)) return std::nullopt;
  Ints numbers(elements->size());
  std::ranges::transform(*elements, numbers.begin(), &Extent::number);
  return numbers;
}

Extents selected_dims(const TypedNode& node) {
  const Extents dims = node.shape(0);
  const auto [first, count] =
      slice_range(std::ssize(dims), node.integer("start", 0), node.integer("end", INT64_MAX), 1);
  const auto begin = dims.begin() + first.number();
  return {begin, begin + count.number()};
}

SliceRange slice_range(Extent size, Extent start, Extent end, Extent step) {
  if (!step.is_number() || step.is(0)) return {};
  if (step.number() > 0) {
    const Extent first = clamp_index(start, size, 0, size);
    return {first, ceil_divide(maximum(clamp_index(end, size, 0, size) - first, 0), step)};
  }
  // Going backward, onnxruntime takes the greatest integer for "to the front" and the
  // specification for "to the back".
  if (end.is(INT32_MAX) || end.is(INT64_MAX)) return {};
  const Extent first = clamp_index(start, size, 0, size - 1);
  const Extent last = clamp_index(end, size, -1, size - 1);
  const Extent span = first.is(size - 1) && last.is(-1) ? size : maximum(first - last, 0);
  return {first, ceil_divide(span, step * -1)};
}

}  // namespace regraft::onnx
