// Ops that make a tensor from sizes or from a description.
#include <algorithm>
#include <cmath>

#include "ops/onnx/dims/shape_values.h"
#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

void constant(Site& site) {
  if (const auto tensor = site.graph().constant(site.graph().output(site.node()))) {
    site.set_type(0, tensor->type());
  }
}

void constant_of_shape(Site& site) {
  const Datum* const value = site.attribute("value");
  site.set_dtype(0, value != nullptr ? value->as_tensor().dtype() : DType::F32);
  const auto shape = site.elements(0);
  if (!shape) return;
  require(std::ranges::none_of(*shape, [](Extent size) { return size.number() < 0; }));
  site.set_shape(0, *shape);
}

void shape(Site& site) {
  site.set_rank(0, 1);
  if (site.has_rank(0)) site.set_shape(0, {std::ssize(selected_dims(site))});
}

void scalar(Site& site) { site.set_rank(0, 0); }

Extent real_range_length(const Site& site) {
  const auto start = site.reals(0);
  const auto limit = site.reals(1);
  const auto delta = site.reals(2);
  if (!start || !limit || !delta) return {};
  require(start->size() == 1 && limit->size() == 1 && delta->size() == 1);
  const DType dtype = site.type(0).dtype();
  const double span = limit->front() - start->front();
  const double count = std::ceil(span / delta->front());
  // Runtimes differ in the precision that they divide in, which can change the count by one.
  const double rounded = round_to(dtype, span) / delta->front();
  if (count != std::ceil(rounded) || count != std::ceil(round_to(dtype, rounded))) return {};
  return count < kDimLimit ? static_cast<std::int64_t>(std::max(count, 0.0)) : Extent();
}

void range(Site& site) {
  site.set_rank(0, 1);
  // Vectors of one element run, but ONNX's inference rejects them if all three are constants.
  if (site.reals(0) && site.reals(1) && site.reals(2)) {
    require(site.rank(0) == 0 && site.rank(1) == 0 && site.rank(2) == 0);
  }
  const Extent delta = site.scalar(2);
  if (!delta.is_number()) return site.set_shape(0, {real_range_length(site)});
  const Extent sign = delta.number() < 0 ? -1 : 1;
  const Extent span = (site.scalar(1) - site.scalar(0)) * sign;
  site.set_shape(0, {ceil_divide(maximum(span, 0), delta * sign)});
}

void random(Site& site) {
  site.set_dtype(0, site.dtype("dtype", DType::F32));
  require(site.attribute("shape") != nullptr);
  const Ints sizes = site.integers("shape");
  site.set_shape(0, {sizes.begin(), sizes.end()});
}

void dequantize_packed(Site& site) {
  site.set_dtype(0, site.dtype("output_dtype", DType::F32));
  require(site.attribute("shape") != nullptr);
  const Ints sizes = site.integers("shape");
  site.set_shape(0, {sizes.begin(), sizes.end()});
}

void multinomial(Site& site) {
  site.set_dtype(0, site.dtype("dtype", DType::I32));
  site.require_rank(0, 2);
  site.set_shape(0, {site.shape(0, 2)[0], site.integer("sample_size", 1)});
}

void window(Site& site) {
  site.set_dtype(0, site.dtype("output_datatype", DType::F32));
  site.set_shape(0, {site.scalar(0)});
}

void mel_weight_matrix(Site& site) {
  site.set_dtype(0, site.dtype("output_datatype", DType::F32));
  site.set_shape(0, {floor_divide(site.scalar(1), 2) + 1, site.scalar(0)});
}

void affine_grid(Site& site) {
  auto size = site.elements(1);
  if (!size) return;
  require(size->size() >= 4);
  size->erase(size->begin() + 1);
  size->emplace_back(std::ssize(*size) - 1);
  site.set_shape(0, *size);
}

void decode_image(Site& site) { site.set_rank(0, 3); }

constexpr InferenceRule kGeneratorsRules[] = {
    {"Constant", constant},
    {"ConstantOfShape", constant_of_shape},
    {"Shape", shape},
    {"OptionalHasElement SequenceLength Size", scalar},
    {"Range", range},
    {"RandomNormal RandomUniform", random},
    {"DequantizePacked", dequantize_packed},
    {"Multinomial", multinomial},
    {"BlackmanWindow HammingWindow HannWindow", window},
    {"MelWeightMatrix", mel_weight_matrix},
    {"AffineGrid", affine_grid},
    {"ImageDecoder", decode_image},
};

}  // namespace

std::span<const InferenceRule> generator_rules() { return kGeneratorsRules; }

}  // namespace regraft::onnx
