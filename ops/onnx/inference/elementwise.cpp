// Ops whose result has an operand's shape, or that of all operands broadcast together.
#include <algorithm>

#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

void same_shape(Site& site) { site.copy_shape(0, 0); }

void identity(Site& site) {
  site.set_type(0, site.type(0));
  site.copy_shape(0, 0);
}

/// Whether broadcasting the operand against the first leaves the first's shape, at a glance.
bool adds_nothing(const Site& site, std::size_t operand) {
  const Type type = site.type(operand);
  return type.dims().empty() ||
         (type == site.type(0) && std::ranges::none_of(type.dims(), &Dim::is_unknown));
}

void broadcast_operands(Site& site) {
  bool is_trivial = true;
  for (std::size_t i = 1; i < site.operand_count(); ++i) {
    if (!site.has_rank(i)) return;
    is_trivial = is_trivial && adds_nothing(site, i);
  }
  // Before opset 7, only the second operand was broadcast, and only if an attribute said so.
  if (is_trivial || (site.opset() < 7 && site.attribute("broadcast") != nullptr)) {
    return same_shape(site);
  }
  Extents shape = site.shape(0);
  for (std::size_t i = 1; i < site.operand_count(); ++i) shape = broadcast(shape, site.shape(i));
  site.set_shape(0, shape);
}

/// onnxruntime also broadcasts the operand against the slope, which the specification forbids.
void parametric_relu(Site& site) {
  if (site.opset() < 7) return same_shape(site);
  broadcast_operands(site);
}

void softmax(Site& site) {
  const int opset = site.opset();
  if (opset >= 11) to_position(site.integer("axis", opset >= 13 ? -1 : 1), site.rank(0));
  same_shape(site);
}

void matrices(Site& site) { site.set_shape(0, site.shape(0, 2)); }

void reverse_sequence(Site& site) {
  site.require_rank(1, 1);
  matrices(site);
}

void cast(Site& site) {
  site.set_dtype(0, site.dtype("to", DType::Unknown));
  site.copy_shape(0, 0);
}

void like(Site& site) {
  site.set_dtype(0, site.dtype("dtype", site.type(0).dtype()));
  site.copy_shape(0, 0);
}

void eye(Site& site) {
  like(site);
  site.require_rank(0, 2);
}

void dropout(Site& site) {
  site.require_rank(1, 0);
  site.require_rank(2, 0);
  site.copy_shape(0, 0);
  site.copy_shape(1, 0);
}

void quantize(Site& site) {
  site.set_dtype(0, site.has(2) ? site.type(2).dtype() : site.dtype("output_dtype", DType::U8));
  site.copy_shape(0, 0);
}

void dequantize(Site& site) {
  site.set_dtype(0, site.dtype("output_dtype", site.type(1).dtype()));
  site.copy_shape(0, 0);
}

void quantize_dynamically(Site& site) {
  site.copy_shape(0, 0);
  site.set_rank(1, 0);
  site.set_rank(2, 0);
}

void split_strings(Site& site) {
  Extents shape = site.shape(0);
  site.set_shape(1, shape);
  shape.emplace_back();
  site.set_shape(0, shape);
}

constexpr InferenceRule kElementwiseRules[] = {
    {"Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot CastLike Ceil Celu Clip Cos Cosh CumProd "
     "CumSum Elu Erf Exp Expm1 Floor Gelu GroupNormalization HardSigmoid HardSwish "
     "InstanceNormalization IsInf IsNaN LRN LeakyRelu Log Log1p LogCumSumExp LpNormalization "
     "MeanVarianceNormalization Mish Neg Not RMSNormalization Reciprocal RegexFullMatch Relu "
     "RotaryEmbedding Round Scatter ScatterElements ScatterND Selu Shrink Sigmoid Sign Sin Sinh "
     "Softplus Softsign Sqrt Swish Tan Tanh TensorScatter ThresholdedRelu ai.onnx.ml::Binarizer "
     "ai.onnx.ml::CategoryMapper ai.onnx.ml::Imputer ai.onnx.ml::LabelEncoder "
     "ai.onnx.ml::Normalizer ai.onnx.ml::Scaler",
     same_shape},
    {"Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal GeGLU Greater GreaterOrEqual Less "
     "LessOrEqual Max Mean Min Mod Mul Or Pow StringConcat Sub Sum SwiGLU Where Xor",
     broadcast_operands, 1},
    {"PRelu", parametric_relu, 1},
    {"Hardmax LogSoftmax Softmax", softmax, 1},
    {"Trilu", matrices, 1},
    {"ReverseSequence", reverse_sequence, 1},
    {"Identity", identity},
    {"BitCast Cast", cast},
    {"Bernoulli RandomNormalLike RandomUniformLike", like},
    {"EyeLike", eye},
    {"Dropout", dropout},
    {"QuantizeLinear", quantize},
    {"DequantizeLinear", dequantize},
    {"DynamicQuantizeLinear", quantize_dynamically},
    {"StringSplit", split_strings, 1},
};

}  // namespace

std::span<const InferenceRule> elementwise_rules() { return kElementwiseRules; }

}  // namespace regraft::onnx
