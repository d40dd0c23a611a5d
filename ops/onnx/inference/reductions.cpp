// Ops that sum, or otherwise combine, along axes: reductions and matrix products.
#include <algorithm>
#include <map>
#include <string>

#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

/// On such a tensor, onnxruntime 1.24 misreads negative axes and an empty list of them.
bool is_empty(const Extents& shape) { return std::ranges::count(shape, Extent(0)) != 0; }

/// No axes stand for all of them.
void reduce_axes(Site& site, const Ints& axes) {
  const Extents shape = site.shape(0);
  std::vector<bool> reduced(shape.size(), axes.empty());
  for (const std::int64_t axis : axes) reduced[to_position(axis, shape.size())] = true;
  const bool keeps_dims = site.integer("keepdims", 1) != 0;
  const bool is_in_doubt = is_empty(shape) && !axes.empty() && std::ranges::min(axes) < 0;
  if (is_in_doubt && !keeps_dims) return;
  const Extent remnant = is_in_doubt ? Extent() : 1;
  Extents result;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (keeps_dims || !reduced[i]) result.push_back(reduced[i] ? remnant : shape[i]);
  }
  site.set_shape(0, result);
}

void reduce(Site& site) {
  const auto axes = site.numbers("axes", 1);
  if (!axes) {
    if (site.integer("keepdims", 1) != 0) site.set_rank(0, site.rank(0));
  } else if (axes->empty() && site.integer("noop_with_empty_axes", 0) != 0) {
    if (!is_empty(site.shape(0))) site.copy_shape(0, 0);
  } else {
    reduce_axes(site, *axes);
  }
}

void arg_extreme(Site& site) { reduce_axes(site, {site.integer("axis", 0)}); }

void determinant(Site& site) {
  const Extents shape = site.shape(0, 2);
  require_equal(shape[shape.size() - 2], shape.back());
  site.set_shape(0, {shape.begin(), shape.end() - 2});
}

template <std::size_t kRight>
void matmul(Site& site) {
  if (!site.has_rank(kRight)) return;
  site.set_shape(0, matrix_product(site.shape(0, 1), site.shape(kRight, 1)));
}

void grouped_matmul(Site& site) {
  const Extents groups = site.shape(2, 2);
  const Extent columns = site.shape(1, 3)[site.integer("transB", 0) != 0 ? 1 : 2];
  site.set_shape(0, {unify(site.shape(0, 2)[0], groups[0]), groups[1], columns});
}

void gemm(Site& site) {
  // From opset 29, the first operand may have any rank.
  const bool is_batched =
      site.type(0).dims().size() != 2 && site.is_standard() && site.opset() >= 29;
  const auto factor = [&](std::size_t operand, std::string_view transposes) {
    const bool is_matrix = operand == 1 || !is_batched;
    Extents shape = is_matrix && !site.has_rank(operand) ? Extents(2) : site.shape(operand, 1);
    require(!is_matrix || shape.size() == 2);
    if (shape.size() > 1 && site.integer(transposes, 0) != 0) {
      std::swap(shape[shape.size() - 2], shape.back());
    }
    return shape;
  };
  if (!is_batched) site.set_rank(0, 2);
  site.set_shape(0, matrix_product(factor(0, "transA"), factor(1, "transB")));
}

/// The sizes that an equation's letters and its ellipsis stand for.
class EinsumLabels {
 public:
  void bind(std::string term, const Extents& shape) {
    const std::size_t dots = term.find(kEllipsis);
    Extents named = shape;
    if (dots != std::string::npos) {
      term.erase(dots, kEllipsis.size());
      require(term.size() <= shape.size());
      const auto first = named.begin() + dots;
      const auto last = first + (shape.size() - term.size());
      ellipsis_ = broadcast(ellipsis_, {first, last});
      named.erase(first, last);
    }
    require(term.size() == named.size());
    for (std::size_t i = 0; i < term.size(); ++i) {
      Label& label = labels_[term[i]];
      label = {broadcast(label.size, named[i]), label.uses + 1};
    }
  }

  /// The right side that an equation without one implies.
  std::string implicit_term() const {
    std::string term(kEllipsis);
    for (const auto& [letter, label] : labels_) {
      if (label.uses == 1) term += letter;
    }
    // Runtimes differ in whether capitals come first.
    give_up_unless(term.size() == kEllipsis.size() ||
                   (term[kEllipsis.size()] < 'a') == (term.back() < 'a'));
    return term;
  }

  Extents shape_of(std::string_view term) const {
    Extents shape;
    while (!term.empty()) {
      if (term.starts_with(kEllipsis)) {
        shape.insert(shape.end(), ellipsis_.begin(), ellipsis_.end());
        term.remove_prefix(kEllipsis.size());
      } else {
        require(labels_.contains(term.front()));
        shape.push_back(labels_.at(term.front()).size);
        term.remove_prefix(1);
      }
    }
    return shape;
  }

 private:
  static constexpr std::string_view kEllipsis = "...";
  struct Label {
    Extent size = 1;
    int uses = 0;
  };

  std::map<char, Label> labels_;
  Extents ellipsis_;
};

void einsum(Site& site) {
  std::string equation(site.text("equation", ""));
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow);
  EinsumLabels labels;
  std::size_t start = 0;
  for (std::size_t operand = 0; operand < site.operand_count(); ++operand) {
    require(start <= left.size());
    const std::size_t end = std::min(left.find(',', start), left.size());
    labels.bind(left.substr(start, end - start), site.shape(operand));
    start = end + 1;
  }
  site.set_shape(0, labels.shape_of(arrow == std::string::npos ? labels.implicit_term()
                                                               : equation.substr(arrow + 2)));
}

constexpr InferenceRule kReductionsRules[] = {
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare",
     reduce, 1},
    {"ArgMax ArgMin", arg_extreme, 1},
    {"Det", determinant, 1},
    {"MatMul MatMulInteger", matmul<1>, 1},
    {"QLinearMatMul", matmul<3>, 1},
    {"GroupedMatMul", grouped_matmul, 3},
    {"Gemm", gemm},
    {"Einsum", einsum, 1},
};

}  // namespace

std::span<const InferenceRule> reduction_rules() { return kReductionsRules; }

}  // namespace regraft::onnx
