// Whole layers: normalisation, recurrence, attention, losses, and transforms of signals and text.
#include <algorithm>

#include "ops/onnx/element_types.h"
#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

void batch_normalization(Site& site) {
  site.copy_shape(0, 0);
  for (std::size_t i = 1; i < site.operand_count() && site.opset() >= 9; ++i) {
    site.require_rank(i, 1);
    if (site.has_rank(i) && site.type(0).dims().size() > 1) {
      require_equal(site.shape(0)[1], site.shape(i)[0]);
    }
  }
  for (std::size_t output = 1; output < site.output_count(); ++output) site.copy_shape(output, 3);
}

void layer_normalization(Site& site) {
  site.copy_shape(0, 0);
  if (site.has_rank(0)) to_position(site.integer("axis", -1), site.rank(0));
  if (site.output_count() == 1) return;
  const DType stash = dtype_from_number(site.integer("stash_type", 1));
  site.set_dtype(1, stash);
  site.set_dtype(2, stash);
  Extents shape = site.shape(0);
  std::fill(shape.begin() + to_position(site.integer("axis", -1), shape.size()), shape.end(), 1);
  site.set_shape(1, shape);
  site.set_shape(2, shape);
}

void recurrent(Site& site) {
  require(site.rank(0) == 3);
  const Extents input = site.shape(0);
  const Extent directions = site.text("direction", "") == "bidirectional" ? 2 : 1;
  const Extent hidden =
      site.attribute("hidden_size") != nullptr ? site.integer("hidden_size") : site.shape(2, 3)[2];
  const bool batch_first = site.integer("layout", 0) != 0;
  site.set_shape(0, batch_first ? Extents{input[0], input[1], directions, hidden}
                                : Extents{input[0], directions, input[1], hidden});
  const Extents state =
      batch_first ? Extents{input[0], directions, hidden} : Extents{directions, input[1], hidden};
  site.set_shape(1, state);
  site.set_shape(2, state);
}

/// An operand of Attention as batch, heads, length and head size.
Extents split_heads(const Site& site, std::size_t operand, std::string_view head_count) {
  Extents shape = site.shape(operand, 3);
  if (shape.size() > 3) return shape;
  const Extent heads = site.integer(head_count);
  return {shape[0], heads, shape[1], floor_divide(shape[2], heads)};
}

void attention(Site& site) {
  const Extents query = split_heads(site, 0, "q_num_heads");
  const Extents key = split_heads(site, 1, "kv_num_heads");
  const Extents value = split_heads(site, 2, "kv_num_heads");
  site.set_shape(0, site.rank(0) == 3 ? Extents{query[0], query[2], query[1] * value[3]}
                                      : Extents{query[0], query[1], query[2], value[3]});
  const Extent length = key[2] + (site.has(4) ? site.shape(4, 4)[2] : 0);
  site.set_shape(1, {key[0], key[1], length, key[3]});
  site.set_shape(2, {value[0], value[1], length, value[3]});
  site.set_shape(3, {query[0], query[1], query[2], length});
}

void flex_attention(Site& site) {
  const Extents query = site.shape(0, 4);
  site.set_shape(0, {query[0], query[1], query[2], site.shape(2, 4)[3]});
}

void linear_attention(Site& site) {
  const Extents query = site.shape(0, 3);
  const Extent key_heads = site.integer("kv_num_heads");
  const std::int64_t stated_heads = site.integer("v_num_heads", 0);
  const Extent heads = stated_heads > 0 ? stated_heads : key_heads;
  const Extent result_heads = stated_heads > 0 ? stated_heads : site.integer("q_num_heads");
  const Extent key_size = floor_divide(site.shape(1, 3)[2], key_heads);
  const Extent value_size = floor_divide(site.shape(2, 3)[2], heads);
  site.set_shape(0, {query[0], query[1], result_heads * value_size});
  site.set_shape(1, {query[0], heads, key_size, value_size});
  site.set_shape(2, {query[0], query[1], heads, key_size, value_size});
}

void causal_convolution(Site& site) {
  const Extents input = site.shape(0, 3);
  site.set_shape(0, input);
  site.set_shape(1, {input[0], input[1], (site.shape(1, 3)[2] - 1) * site.integer("dilation", 1)});
}

void loss(Site& site) {
  site.require_rank(2, 1);
  if (site.has_rank(0) && site.has_rank(1)) {
    Extents samples = site.shape(0, 2);
    samples.erase(samples.begin() + 1);
    site.require_rank(1, samples.size());
    std::ranges::transform(samples, site.shape(1), samples.begin(), require_equal);
  }
  site.copy_shape(1, 0);
  if (site.text("reduction", "mean") == "none") return site.copy_shape(0, 1);
  site.set_rank(0, 0);
}

void fourier_transform(Site& site) {
  Extents shape = site.shape(0, 2);
  site.set_rank(0, shape.size());
  const Extent axis =
      site.has(2) ? site.scalar(2) : site.integer("axis", site.opset() < 20 ? 1 : -2);
  if (!axis.is_number()) return;
  const bool is_one_sided = site.integer("onesided", 0) != 0;
  const bool gives_reals = is_one_sided && site.integer("inverse", 0) != 0;
  Extent& length = shape[to_position(axis.number(), shape.size())];
  if (gives_reals) length = (length - 1) * 2;
  if (site.has(1)) length = site.scalar(1);
  if (is_one_sided && !gives_reals) length = floor_divide(length, 2) + 1;
  shape.back() = gives_reals ? 1 : 2;
  site.set_shape(0, shape);
}

void short_time_fourier_transform(Site& site) {
  const Extents signal = site.shape(0, 2);
  const Extent frame = site.has(3) ? site.scalar(3) : site.shape(2, 1)[0];
  // The specification's default is one-sided, and that of ONNX's own inference is not.
  Extent bins;
  if (site.attribute("onesided") != nullptr) {
    bins = site.integer("onesided") != 0 ? floor_divide(frame, 2) + 1 : frame;
  }
  site.set_shape(0, {signal[0], floor_divide(signal[1] - frame, site.scalar(1)) + 1, bins, 2});
}

void normalize_strings(Site& site) {
  Extents shape = site.shape(0, 1);
  shape.back() = {};
  site.set_shape(0, shape);
}

void count_ngrams(Site& site) {
  Extents shape = site.shape(0, 1);
  const Ints columns = site.integers("ngram_indexes");
  shape.back() = columns.empty() ? Extent() : Extent(std::ranges::max(columns)) + 1;
  site.set_shape(0, shape);
}

constexpr InferenceRule kLayersRules[] = {
    {"BatchNormalization", batch_normalization},
    {"LayerNormalization", layer_normalization},
    {"GRU LSTM RNN", recurrent, 1},
    {"Attention", attention, 3},
    {"ai.onnx.preview::FlexAttention", flex_attention, 3},
    {"LinearAttention", linear_attention, 1},
    {"CausalConvWithState", causal_convolution, 1},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", loss},
    {"DFT", fourier_transform, 1},
    {"STFT", short_time_fourier_transform, 1},
    {"StringNormalizer", normalize_strings, 1},
    {"TfIdfVectorizer", count_ngrams, 1},
};

}  // namespace

std::span<const InferenceRule> layer_rules() { return kLayersRules; }

}  // namespace regraft::onnx
