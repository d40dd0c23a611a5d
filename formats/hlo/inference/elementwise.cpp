// Ops that compute each element from the operands' elements at the same place.

#include <array>

#include "formats/hlo/inference/site.h"

namespace regraft::hlo {
namespace {

/// At the same rank, the layout stays.
Type with_dims(Type type, DType dtype, const Dims& dims) {
  return Type::tensor(dtype, dims, dims.size() == type.dims().size() ? type.layout() : Symbol());
}

/// What two operands of one shape have in common.
Type common(const Site& site, Type a, Type b) {
  if (a == b) return a;
  const DType dtype = site.same_dtype(a.dtype(), b.dtype());
  return with_dims(a, dtype, site.same_dims(a, b));
}

template <Elements kKinds>
Type unary(const Site& site) {
  return site.array(0, kKinds);
}

template <Elements kKinds>
Type binary(const Site& site) {
  return common(site, site.array(0, kKinds), site.array(1));
}

template <Elements kKinds>
Type to_real(const Site& site) {
  const Type x = site.array(0, kKinds);
  return is_complex(x.dtype()) ? site.make(real_part(x.dtype()), x.dims()) : x;
}

Type is_finite(const Site& site) { return site.make(DType::Bool, site.array(0, kFloat).dims()); }

Type complex(const Site& site) {
  const Type parts = binary<kFloat>(site);
  site.require(parts.dtype() == DType::F32 || parts.dtype() == DType::F64,
               "takes f32 or f64, not {}", parts.dtype());
  return site.make(complex_of(parts.dtype()), parts.dims());
}

Elements ordered_by(std::string_view order) {
  if (order == "signed") return kSigned;
  if (order == "unsigned") return kUnsigned | kPred;
  return order.empty() ? kAnyElement : kInexact;
}

Type compare(const Site& site) {
  const Type operands = binary<kAnyElement>(site);
  const std::string order = site.enumerator("type");
  site.verify(is_among(operands.dtype(), ordered_by(order)), "cannot compare {} as {}",
              operands.dtype(), order);
  return site.make(DType::Bool, operands.dims());
}

Type select(const Site& site) {
  const Type mask = site.array(0, kPred);
  const Type choice = common(site, site.array(1), site.array(2));
  return mask.dims().empty() ? choice
                             : with_dims(choice, choice.dtype(), site.same_dims(choice, mask));
}

Type clamp(const Site& site) {
  const Type x = site.array(1);
  for (const Type limit : {site.array(0), site.array(2)}) {
    if (limit.dtype() != x.dtype() || !limit.dims().empty()) common(site, x, limit);
  }
  return x;
}

Type reduce_precision(const Site& site) {
  site.require(site.integer("exponent_bits", 0) >= 1 && site.integer("mantissa_bits", 0) >= 0,
               "needs at least 1 exponent bit and 0 mantissa bits");
  return site.array(0, kFloat);
}

Type convert(const Site& site) {
  const Type x = site.array(0);
  if (site.stated().is_unknown()) return {};
  return site.make(site.stated_array().dtype(), x.dims());
}

Type stochastic_convert(const Site& site) {
  const Type x = site.array(0, kFloat);
  const Type random = site.array(1, kUnsigned);
  site.same_dims(x, random);
  site.require(bit_width(x.dtype()) == bit_width(random.dtype()),
               "needs as many random bits as {} has", x.dtype());
  return convert(site);
}

/// A wider element becomes a last dimension of narrower ones, and the reverse.
Type bitcast_convert(const Site& site) {
  const Type x = site.array(0);
  if (site.stated().is_unknown()) return {};
  const DType dtype = site.stated_array().dtype();
  const int from = bit_width(x.dtype());
  const int to = bit_width(dtype);
  const bool has_pred = x.dtype() == DType::Bool || dtype == DType::Bool;
  site.require(is_complex(x.dtype()) == is_complex(dtype) && (!has_pred || from == to),
               "cannot turn {} into {}", x.dtype(), dtype);
  if (from == 0 || to == 0) return site.stated();
  Dims dims = dims_of(x);
  if (from > to) dims.emplace_back(from / to);
  if (from < to) {
    site.require(!dims.empty() && may_be_equal(dims.back(), to / from),
                 "needs a last dimension of {} to turn {} into {}", to / from, x, dtype);
    dims.pop_back();
  }
  return site.make(dtype, dims);
}

Type mask_of_first(const Site& site) { return site.make(DType::Bool, site.array(0).dims()); }

Type complex_of_first(const Site& site) {
  return site.make(complex_of(site.type(0).dtype()), site.array(0).dims());
}

constexpr std::array kElementwiseRules = std::to_array<ShapeRule>({
    {"Cbrt Ceil Erf Floor RoundNearestAfz RoundNearestEven", unary<kFloat>, like_operand<0>},
    {"Acos Acosh Asin Asinh Atanh Cos Cosh Exp Expm1 Log Log1p Logistic Rsqrt Sin Sinh Sqrt "
     "Tan Tanh",
     unary<kInexact>, like_operand<0>},
    {"Clz PopulationCount", unary<kInteger>, like_operand<0>},
    {"Negate", unary<kNumber>, like_operand<0>},
    {"Not", unary<kInteger | kPred>, like_operand<0>},
    {"Sign", unary<kSigned | kInexact>, like_operand<0>},
    {"Abs", to_real<kSigned | kInexact>, like_operand<0>},
    {"Imag Real", to_real<kInexact>, like_operand<0>},
    {"IsFinite", is_finite, mask_of_first},
    {"Add Maximum Minimum Multiply", binary<kAnyElement>, like_operand<0>},
    {"Atan2", binary<kInexact>, like_operand<0>},
    {"Divide Power Remainder Subtract", binary<kNumber>, like_operand<0>},
    {"Mulhi ShiftLeft ShiftRightArithmetic ShiftRightLogical", binary<kInteger>, like_operand<0>},
    {"And Or Xor", binary<kInteger | kPred>, like_operand<0>},
    {"Complex", complex, complex_of_first},
    {"Compare", compare, mask_of_first},
    {"Select", select, like_operand<1>},
    {"Clamp", clamp, like_operand<1>},
    {"ReducePrecision", reduce_precision, like_operand<0>},
    {"Convert", convert},
    {"StochasticConvert", stochastic_convert},
    {"BitcastConvert", bitcast_convert},
});

}  // namespace

std::span<const ShapeRule> elementwise_rules() { return kElementwiseRules; }

}  // namespace regraft::hlo
