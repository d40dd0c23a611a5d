// Generators, linear algebra, Fourier transforms and batch normalisation.

#include <algorithm>
#include <array>

#include "formats/hlo/inference/site.h"
#include "formats/hlo/syntax/literals.h"
#include "formats/hlo/syntax/shapes.h"

namespace regraft::hlo {
namespace {

Type constant(const Site& site) {
  const Datum& literal = site.attribute("literal");
  if (literal.is(Datum::Kind::Tensor)) return literal.as_tensor().type();
  if (literal.is(Datum::Kind::String) && !literal.spelling() && is_array(site.stated())) {
    // Reading the elements finds any that are missing or are no numbers.
    const std::string& text = literal.as_string();
    if (const auto tensor = read_literal(Scanner(text), text, site.stated())) tensor->bytes();
  }
  return site.stated();
}

Type iota(const Site& site) {
  if (site.stated().is_unknown()) return {};
  const Type result = site.stated_array();
  const std::int64_t axis = site.integer("iota_dimension", -1);
  site.require(is_below(axis, result.dims().size()) && is_among(result.dtype(), kNumber),
               "cannot count along dimension {} of {}", axis, result);
  return result;
}

Type rng(const Site& site) {
  const Elements kinds =
      site.enumerator("distribution") == "rng_normal" ? kFloat : kFloat | kInteger | kPred;
  const Type scalar = Type::scalar(site.array(0, kinds).dtype());
  site.require_type(0, scalar);
  site.require_type(1, scalar);
  site.require(site.operand_count() == 2, "takes 2 operands, not {}", site.operand_count());
  return site.stated().is_unknown() ? Type()
                                    : site.make(scalar.dtype(), site.stated_array().dims());
}

Type rng_bit_generator(const Site& site) {
  const Type stated = site.stated();
  const bool returns_state =
      stated.elements().size() == 2 && are_compatible(stated.elements()[0], site.array(0));
  site.require(!stated.is_tuple() || returns_state, "gives its state {} and the bits, not {}",
               site.type(0), stated);
  return stated;
}

Type rng_state(const Site& site) { return site.make(DType::U64, Dims{2}); }

Type square_matrices(const Site& site) {
  const Type a = site.array(0, kInexact);
  const std::size_t rank = a.dims().size();
  site.require(rank >= 2 && may_be_equal(a.dims()[rank - 2], a.dims()[rank - 1]),
               "needs square matrices, not {}", a);
  return a;
}

Type triangular_solve(const Site& site) {
  const Type a = square_matrices(site);
  const Type b = site.array(1);
  Dims dims = dims_of(a);
  dims[dims.size() - (site.flag("left_side") ? 1 : 2)] = Dim();
  site.require(are_compatible(b, Type::tensor(a.dtype(), dims)), "cannot solve {} for {}", a, b);
  return b;
}

Type fft(const Site& site) {
  const std::string kind = site.enumerator("fft_type");
  const Type x = site.array(0, kind == "rfft" ? kFloat : kComplex);
  const Ints lengths = site.integers("fft_length");
  Dims dims = dims_of(x);
  site.require(!lengths.empty() && lengths.size() <= std::min<std::size_t>(dims.size(), 3) &&
                   std::ranges::min(lengths) >= 0,
               "needs one to three lengths, for the last dimensions of {}", x);
  if (kind == "fft" || kind == "ifft") return site.make(x.dtype(), dims);

  // The spectrum of real numbers is symmetric, so its last dimension holds only half.
  const std::int64_t full = lengths.back();
  const std::int64_t half = full == 0 ? 0 : full / 2 + 1;
  Dims wanted(lengths.begin(), lengths.end());
  if (kind == "irfft") wanted.back() = half;
  site.require(std::ranges::equal(x.dims().last(wanted.size()), wanted, may_be_equal),
               "has lengths that do not fit {}", x);
  dims.back() = resized(dims.back(), kind == "irfft" ? full : half);
  if (kind == "irfft") return site.make(real_part(x.dtype()), dims);
  site.require(x.dtype() == DType::F32 || x.dtype() == DType::F64, "takes f32 or f64, not {}",
               x.dtype());
  return site.make(complex_of(x.dtype()), dims);
}

/// The type of the operands from 1 to `last`, which hold a number for each feature. XLA lets them
/// have another precision than the input only in some of its stages.
Type per_feature(const Site& site, std::size_t last) {
  const Type x = site.array(0, kFloat);
  const std::int64_t axis = site.integer("feature_index", -1);
  site.require(is_below(axis, x.dims().size()), "cannot have feature_index={} for {}", axis, x);
  const Type vector = site.make(x.dtype(), x.dims().subspan(axis, 1));
  for (std::size_t i = 1; i <= last; ++i) site.require_type(i, vector);
  return vector;
}

Type batch_norm_inference(const Site& site) {
  per_feature(site, 4);
  return site.make(site.type(0).dtype(), site.type(0).dims());
}

template <std::size_t kVectors>
Type with_statistics(const Site& site) {
  const Type vector = per_feature(site, kVectors);
  return Type::tuple(std::array{site.make(vector.dtype(), site.type(0).dims()), vector, vector});
}

Type batch_norm_grad(const Site& site) {
  site.require_type(4, site.type(0));
  return with_statistics<3>(site);
}

constexpr std::array kNumericRules = std::to_array<ShapeRule>({
    {"Constant", constant},
    {"Iota", iota},
    {"Rng", rng},
    {"RngBitGenerator", rng_bit_generator},
    {"RngGetAndUpdateState", rng_state},
    {"Cholesky", square_matrices, like_operand<0>},
    {"TriangularSolve", triangular_solve, like_operand<1>},
    {"Fft", fft},
    {"BatchNormInference", batch_norm_inference},
    {"BatchNormTraining", with_statistics<2>},
    {"BatchNormGrad", batch_norm_grad},
});

}  // namespace

std::span<const ShapeRule> numeric_rules() { return kNumericRules; }

}  // namespace regraft::hlo
