#include "ops/onnx/dims/extent.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>

#include "ops/onnx/dims/formula.h"
#include "regraft/hash.h"

namespace regraft::onnx {
namespace {

/// Formulas nest, so without a bound their names could double at every node.
constexpr std::size_t kMaxNameLength = 240;

/// What a derived name stands for: a polynomial, or a function that has no normal form.
struct Definition {
  Polynomial polynomial;
  std::string_view function;
  Extent a;
  Extent b;
  bool is_non_negative = false;
};

/// A `Dim` holds only a name, so definitions last as long as names do: for the whole process.
class Definitions {
 public:
  static Definitions& instance() {
    static Definitions definitions;
    return definitions;
  }

  Extent define(const std::string& text, const Definition& definition, bool is_size) {
    if (text.size() > kMaxNameLength) return {};
    const Symbol name(kFormulaMark + text);
    const std::lock_guard lock(mutex_);
    definitions_.try_emplace(name, definition);
    return {name, is_size};
  }

  /// Null for a dim that stands only for itself.
  const Definition* find(Symbol name) {
    if (!name.str().starts_with(kFormulaMark)) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = definitions_.find(name);
    return found == definitions_.end() ? nullptr : &found->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<Symbol, Definition> definitions_;
};

const Definition* definition_of(Symbol name) { return Definitions::instance().find(name); }

const Definition* as_call(Extent extent, std::string_view function) {
  const Definition* const definition = definition_of(extent.name());
  return definition != nullptr && definition->function == function ? definition : nullptr;
}

Polynomial expand(Extent extent) {
  if (extent.is(0)) return {};
  if (extent.is_number()) return {{extent.number()}};
  const Definition* const definition = definition_of(extent.name());
  if (definition != nullptr && definition->function.empty()) return definition->polynomial;
  return {{1, {extent.name()}}};
}

bool is_non_negative(Symbol name) {
  const Definition* const definition = definition_of(name);
  return definition == nullptr || definition->is_non_negative;
}

bool is_non_negative(const Polynomial& polynomial) {
  return std::ranges::all_of(polynomial, [](const Term& term) {
    return term.coefficient > 0 &&
           std::ranges::all_of(term.factors, [](Symbol name) { return is_non_negative(name); });
  });
}

Extent collapse(std::optional<Polynomial> polynomial, bool is_size) {
  if (!polynomial) return {};
  if (polynomial->empty()) return 0;
  const Term& lead = polynomial->front();
  if (lead.factors.empty()) return lead.coefficient;
  if (polynomial->size() == 1 && lead.coefficient == 1 && lead.factors.size() == 1) {
    return {lead.factors.front(), is_size};
  }
  const std::string text = spell(*polynomial);
  const bool non_negative = is_non_negative(*polynomial);
  return Definitions::instance().define(
      text, {.polynomial = std::move(*polynomial), .is_non_negative = non_negative}, is_size);
}

Extent call(std::string_view function, Extent a, Extent b, bool non_negative) {
  if (!a.is_known() || !b.is_known()) return {};
  // The definition outlives this use of it, so it keeps no promise that was made only here.
  const auto bare = [](Extent x) { return x.is_number() ? x : Extent(x.name(), false); };
  return Definitions::instance().define(
      fmt::format("{}({},{})", function, spell(expand(a)), spell(expand(b))),
      {.function = function, .a = bare(a), .b = bare(b), .is_non_negative = non_negative}, false);
}

Extent symmetric_call(std::string_view function, Extent a, Extent b, bool non_negative) {
  if (a.name().str() < b.name().str()) std::swap(a, b);
  return call(function, a, b, non_negative);
}

/// Whether the formula's own form shows that it is not negative.
bool is_plainly_non_negative(Extent x) {
  return x.is_number() ? x.number() >= 0 : x.is_known() && is_non_negative(x.name());
}

/// Whether broadcasting `a` with `b` leaves `a`.
bool absorbs(Extent a, Extent b) {
  if (b.is(1) || a.is(b)) return true;
  if (const Definition* const both = as_call(a, "broadcast")) {
    if (absorbs(both->a, b) || absorbs(both->b, b)) return true;
  }
  // Where the two differ `a` is 0, and so is the result.
  if (const Definition* const unless_zero = as_call(b, "nonzero_or")) {
    if (unless_zero->a.is(a)) return true;
  }
  // The first `a` rows of a table: there is one of them if `a` is 1.
  const Definition* const rows = as_call(b, "min");
  return rows != nullptr && rows->a.is(a) && Extent(1).is_at_most(rows->b);
}

Extent add_formulas(Extent a, Extent b) {
  return collapse(add(expand(a), expand(b)), a.is_non_negative() && b.is_non_negative());
}

Extent multiply_formulas(Extent a, Extent b) {
  return collapse(multiply(expand(a), expand(b)), a.is_non_negative() && b.is_non_negative());
}

Extent divide_formulas(Extent a, Extent b) {
  Polynomial dividend = expand(a);
  if (auto quotient = divide_exactly(dividend, expand(b))) {
    return collapse(std::move(quotient), a.is_non_negative());
  }
  // The constant term comes last. If the others divide, it alone is rounded.
  if (b.is_number() && dividend.back().factors.empty()) {
    const Extent rounded = floor_divide(dividend.back().coefficient, b);
    dividend.pop_back();
    if (auto quotient = divide_exactly(std::move(dividend), expand(b))) {
      return collapse(std::move(quotient), false) + rounded;
    }
  }
  return call("floordiv", a, b, is_plainly_non_negative(a));
}

Extent name_minimum(Extent a, Extent b) {
  return symmetric_call("min", a, b, is_plainly_non_negative(a) && is_plainly_non_negative(b));
}

Extent name_maximum(Extent a, Extent b) {
  return symmetric_call("max", a, b, is_plainly_non_negative(a) || is_plainly_non_negative(b));
}

Extent name_broadcast(Extent a, Extent b) { return symmetric_call("broadcast", a, b, true); }

/// `kFunction(a, b)` of two known extents. Every layer of a model asks for the same few results.
template <Extent (*kFunction)(Extent, Extent)>
Extent remembered(Extent a, Extent b) {
  struct Entry {
    Extent a;
    Extent b;
    Extent result;
  };
  thread_local std::array<Entry, 64> recent;
  const std::size_t hash = mix(mix(mix(a.name().id(), a.number()), b.name().id()), b.number());
  Entry& entry = recent[hash % recent.size()];
  if (entry.a != a || entry.b != b) entry = {a, b, kFunction(a, b)};
  return entry.result;
}

}  // namespace

Extent Extent::of(Dim dim, ValueId value, std::size_t axis) {
  if (dim.is_static()) return dim.size();
  if (dim.is_named()) return {dim.name(), true};
  return {Symbol(fmt::format("{}v{}[{}]", kFormulaMark, value.index(), axis)), true};
}

Dim Extent::dim() const {
  if (is_number_) return number_;
  return name_.empty() ? Dim() : Dim::named(name_);
}

bool Extent::is_non_negative() const { return is_size_ || is_plainly_non_negative(*this); }

bool Extent::is_at_most(Extent other) const {
  if (!is_known() || !other.is_known()) return false;
  if (is_number_ && other.is_number_) return number_ <= other.number_;
  if (is(other) || (is_number_ && number_ <= 0 && other.is_non_negative())) return true;
  if (const Definition* const least = as_call(*this, "min")) {
    if (least->a.is_at_most(other) || least->b.is_at_most(other)) return true;
  }
  return (other - *this).is_non_negative();
}

bool Extent::is_below(Extent other) const { return (*this + 1).is_at_most(other); }

bool Extent::vanishes_with(Extent other) const {
  if (!is_known() || !other.is_known()) return false;
  if (is(other)) return true;
  Polynomial divisor = expand(other);
  if (divisor.size() == 1) divisor.front().coefficient = 1;
  return divide_exactly(expand(*this), divisor).has_value();
}

Extent operator+(Extent a, Extent b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (a.is_number() && b.is_number()) {
    std::int64_t sum = 0;
    return __builtin_add_overflow(a.number(), b.number(), &sum) ? Extent() : sum;
  }
  if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
  return remembered<add_formulas>(a, b);
}

Extent operator-(Extent a, Extent b) { return a.is(b) ? 0 : a + b * -1; }

Extent operator*(Extent a, Extent b) {
  if (!a.is_known() || !b.is_known()) return {};
  if (a.is_number() && b.is_number()) {
    std::int64_t result = 0;
    return __builtin_mul_overflow(a.number(), b.number(), &result) ? Extent() : result;
  }
  if (a.is(1) || b.is(1)) return a.is(1) ? b : a;
  return remembered<multiply_formulas>(a, b);
}

Extent floor_divide(Extent a, Extent b) {
  if (!a.is_known() || !b.is_non_negative() || b.is(0)) return {};
  if (b.is(1)) return a;
  if (a.is_number() && b.is_number()) {
    return a.number() / b.number() - (a.number() % b.number() < 0 ? 1 : 0);
  }
  return remembered<divide_formulas>(a, b);
}

Extent ceil_divide(Extent a, Extent b) {
  if (a.is_number() && b.is_number() && a.number() > 0) return floor_divide(a - 1, b) + 1;
  return floor_divide(a + b - 1, b);
}

Extent minimum(Extent a, Extent b) {
  if (a.is_at_most(b)) return a;
  if (b.is_at_most(a)) return b;
  return remembered<name_minimum>(a, b);
}

Extent maximum(Extent a, Extent b) {
  if (a.is_at_most(b)) return b;
  if (b.is_at_most(a)) return a;
  return remembered<name_maximum>(a, b);
}

Extent product(const Extents& factors) {
  Extent result = 1;
  for (const Extent factor : factors) result = result * factor;
  return result;
}

std::vector<Symbol> vanishing_dims(Extent size) {
  if (!is_plainly_non_negative(size)) return {};
  std::vector<Symbol> dims;
  for (const Term& term : expand(size)) {
    if (term.factors.size() == 1) dims.push_back(term.factors.front());
  }
  return dims;
}

Extent broadcast(Extent a, Extent b) {
  if (a.is_number() && b.is_number() && !a.is(b) && !a.is(1) && !b.is(1)) return {};
  if ((a.is_number() && !a.is(1)) || absorbs(a, b)) return a;
  if ((b.is_number() && !b.is(1)) || absorbs(b, a)) return b;
  return remembered<name_broadcast>(a, b);
}

Extent unify(Extent a, Extent b) {
  if (a.is_number() || !b.is_known()) return a;
  if (b.is_number() || !a.is_known()) return b;
  const auto is_derived = [](Extent x) { return x.name().str().starts_with(kFormulaMark); };
  return is_derived(a) && !is_derived(b) ? b : a;
}

Extent nonzero_or(Extent size, Extent fallback) {
  if (size.is(0)) return fallback;
  if (size.is_number() || Extent(0).is_below(size) || fallback.vanishes_with(size)) return size;
  const Definition* const inner = as_call(fallback, "nonzero_or");
  if (inner != nullptr && inner->a.is(size)) return fallback;
  return call("nonzero_or", size, fallback, true);
}

Extent opaque_size(std::string_view function, Extent a, Extent b) {
  return call(function, a, b, true);
}

}  // namespace regraft::onnx
