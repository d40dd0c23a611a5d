// The ops that onnxruntime's optimisers and quantisers put into models. No op table gives their
// signatures, so each rule sets element types too.
#include <algorithm>
#include <utility>

#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

void set_dtypes(Site& site, DType dtype) {
  for (std::size_t i = 0; i < site.output_count(); ++i) site.set_dtype(i, dtype);
}

void like_input(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  site.copy_shape(0, 0);
}

/// The outputs between the first and the last are statistics for training, which are left unset.
void skip_normalization(Site& site) {
  like_input(site);
  site.set_dtype(3, site.type(0).dtype());
  site.copy_shape(3, 0);
}

void in_type_of_scale(Site& site) {
  site.set_dtype(0, site.type(1).dtype());
  site.copy_shape(0, 0);
}

/// `kReal` is an operand that has the result's element type.
template <std::size_t kReal>
void embed_normalization(Site& site) {
  set_dtypes(site, site.type(kReal).dtype());
  site.set_dtype(1, DType::I32);
  const Extents ids = site.shape(0, 2);
  const Extents shape = {ids[0], ids[1], site.shape(2, 2)[1]};
  site.set_shape(0, shape);
  site.set_shape(1, {ids[0]});
  site.set_shape(2, shape);
}

/// The length of a cache of keys after `added` more, if the operand holds those before.
Extent cache_length(const Site& site, std::size_t past, Extent added) {
  if (!site.has(past)) return added;
  if (!site.has_rank(past) || site.integer("past_present_share_buffer", 0) != 0) return {};
  const Extents shape = site.shape(past, 2);
  return shape[shape.size() - 2] + added;
}

template <std::size_t kReal, std::size_t kPast>
void packed_attention(Site& site) {
  set_dtypes(site, site.type(kReal).dtype());
  const Extents input = site.shape(0, 3);
  const Ints sizes = site.integers("qkv_hidden_sizes");
  const Extent hidden = sizes.empty() ? floor_divide(site.shape(1, 2)[1], 3) : sizes.back();
  site.set_shape(0, {input[0], input[1], hidden});
  if (!sizes.empty()) return;
  const Extent heads = site.integer("num_heads");
  site.set_shape(
      1, {2, input[0], heads, cache_length(site, kPast, input[1]), floor_divide(hidden, heads)});
}

void multi_head_attention(Site& site) {
  set_dtypes(site, site.type(0).dtype());
  site.set_dtype(3, DType::Unknown);
  const Extents query = site.shape(0, 3);
  const Extent heads = site.integer("num_heads");
  Extent hidden = query.size() == 5 ? query[2] * query[4] : query[2];
  if (site.has(2)) {
    const Extents value = site.shape(2, 3);
    hidden = value.size() == 4 ? value[1] * value[3] : value[2];
  }
  site.set_shape(0, {query[0], query[1], hidden});
  // Keys of another rank are packed, or come from a cache and may be left out of the results.
  if (!site.has(2) || site.rank(1) != 3) return;
  const Extent length = site.has(8) ? Extent() : cache_length(site, 6, site.shape(1)[1]);
  site.set_shape(1, {query[0], heads, length, floor_divide(query[2], heads)});
  site.set_shape(2, {query[0], heads, length, floor_divide(hidden, heads)});
}

void group_query_attention(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  const Extents query = site.shape(0, 3);
  const Extent heads = site.integer("num_heads");
  const Extent kv_heads = site.integer("kv_num_heads");
  // Without a key, the first operand holds the heads of all three.
  const Extent hidden =
      site.has(1) ? query[2] : floor_divide(query[2], heads + kv_heads * 2) * heads;
  site.set_shape(0, {query[0], query[1], hidden});
  for (const std::size_t output : {1U, 2U}) {
    // A cache may be quantised, and may be longer than what it holds.
    const std::size_t past = output + 2;
    site.set_dtype(output, site.type(past).dtype());
    const Extent width = site.has_rank(past) ? site.shape(past, 4)[3] : Extent();
    site.set_shape(output, {query[0], kv_heads, {}, width});
  }
}

Extents as_multiplied(const Site& site, std::size_t operand, std::string_view transposes,
                      std::string_view transposes_batch) {
  Extents shape = site.shape(operand, 1);
  if (shape.size() == 1) return shape;
  if (site.integer(transposes_batch, 0) != 0) {
    std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
  }
  if (site.integer(transposes, 0) != 0) std::swap(shape[shape.size() - 2], shape.back());
  return shape;
}

void fused_matmul(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  site.set_shape(0, matrix_product(as_multiplied(site, 0, "transA", "transBatchA"),
                                   as_multiplied(site, 1, "transB", "transBatchB")));
}

/// `kReal` is an operand that has the result's element type.
template <std::size_t kReal>
void quantized_matmul(Site& site) {
  site.set_dtype(0, site.type(kReal).dtype());
  infer_as("MatMul", site);
}

void packed_matmul(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  Extents shape = site.shape(0, 1);
  shape.back() = site.integer("transB", 1) != 0 ? site.integer("N") : Extent();
  site.set_shape(0, shape);
}

void fused_gemm(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  infer_as("Gemm", site);
}

void quantized_gemm(Site& site) {
  if (site.has(8) || !site.has(7)) {
    site.set_dtype(0, site.has(8) ? site.type(8).dtype() : DType::F32);
  }
  site.set_shape(0, {site.shape(0, 2)[site.integer("transA", 0) != 0 ? 1 : 0],
                     site.shape(3, 2)[site.integer("transB", 0) != 0 ? 0 : 1]});
}

void fused_convolution(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  infer_as("Conv", site);
}

void quantized_convolution(Site& site) {
  site.set_dtype(0, site.type(7).dtype());
  site.set_rank(0, site.rank(0));
  if (site.integer("channels_last", 0) == 0) infer_as("QLinearConv", site);
}

void quantized_pool(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  site.set_rank(0, site.rank(0));
  if (site.integer("channels_last", 0) == 0) infer_as("AveragePool", site);
}

void quantized_global_pool(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  Extents shape = site.shape(0, 2);
  const std::ptrdiff_t shift = site.integer("channels_last", 0) != 0 ? 1 : 0;
  std::fill(shape.begin() + 2 - shift, shape.end() - shift, 1);
  site.set_shape(0, shape);
}

void quantized_arithmetic(Site& site) {
  site.set_dtype(0, site.type(0).dtype());
  site.set_shape(0, broadcast(site.shape(0), site.shape(3)));
}

void quantized_where(Site& site) {
  site.set_dtype(0, site.type(1).dtype());
  site.set_shape(0, broadcast(site.shape(0), broadcast(site.shape(1), site.shape(4))));
}

/// After the result's scale and zero point, each part comes with its own.
void quantized_concat(Site& site) {
  site.set_dtype(0, site.type(1).dtype());
  concatenate(site, 2, 3);
}

void contrib_quantize(Site& site) {
  site.set_dtype(0, site.type(2).dtype());
  site.copy_shape(0, 0);
}

void quantized_recurrent(Site& site) {
  set_dtypes(site, site.type(0).dtype());
  if (site.attribute("hidden_size") != nullptr) infer_as("LSTM", site);
}

constexpr InferenceRule kContribRules[] = {
    {"BiasGelu FastGelu Gelu Inverse QLinearLeakyRelu "
     "QLinearSigmoid QLinearSoftmax QuickGelu RotaryEmbedding Trilu",
     like_input},
    {"SkipLayerNormalization SkipSimplifiedLayerNormalization", skip_normalization},
    {"EmbedLayerNormalization", embed_normalization<2>},
    {"QEmbedLayerNormalization", embed_normalization<8>},
    {"Attention", packed_attention<0, 4>},
    {"QAttention", packed_attention<2, 8>},
    {"MultiHeadAttention", multi_head_attention},
    {"GroupQueryAttention", group_query_attention},
    {"FusedMatMul TransposeMatMul", fused_matmul},
    {"DynamicQuantizeMatMul", quantized_matmul<0>},
    {"MatMulIntegerToFloat", quantized_matmul<2>},
    {"MatMulBnb4 MatMulNBits", packed_matmul},
    {"FusedGemm", fused_gemm},
    {"QGemm", quantized_gemm},
    {"FusedConv", fused_convolution},
    {"QLinearConv", quantized_convolution},
    {"QLinearAveragePool", quantized_pool},
    {"QLinearGlobalAveragePool", quantized_global_pool},
    {"QLinearAdd QLinearMul", quantized_arithmetic},
    {"QLinearWhere", quantized_where},
    {"QLinearConcat", quantized_concat},
    {"QuantizeLinear", contrib_quantize},
    {"DequantizeLinear", in_type_of_scale},
    {"DynamicQuantizeLSTM", quantized_recurrent},
};

constexpr InferenceRule kDomainlessRules[] = {
    {"SimplifiedLayerNormalization", in_type_of_scale},
};

}  // namespace

std::span<const InferenceRule> contrib_rules() { return kContribRules; }
std::span<const InferenceRule> domainless_contrib_rules() { return kDomainlessRules; }

}  // namespace regraft::onnx
