#include "ops/onnx/dims/formula.h"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <utility>

namespace regraft::onnx {
namespace {

constexpr std::size_t kMaxTerms = 16;

bool by_text(Symbol a, Symbol b) { return a.str() < b.str(); }

bool leads(const Term& a, const Term& b) {
  if (a.factors.size() != b.factors.size()) return a.factors.size() > b.factors.size();
  return std::ranges::lexicographical_compare(a.factors, b.factors, by_text);
}

std::optional<Polynomial> normalize(Polynomial terms) {
  std::ranges::sort(terms, leads);
  Polynomial sum;
  for (Term& term : terms) {
    if (sum.empty() || sum.back().factors != term.factors) {
      sum.push_back(std::move(term));
    } else if (__builtin_add_overflow(sum.back().coefficient, term.coefficient,
                                      &sum.back().coefficient)) {
      return std::nullopt;
    }
  }
  std::erase_if(sum, [](const Term& term) { return term.coefficient == 0; });
  // The least coefficient is left out so that every polynomial can be negated.
  const auto is_least = [](const Term& term) { return term.coefficient == INT64_MIN; };
  if (sum.size() > kMaxTerms || std::ranges::any_of(sum, is_least)) return std::nullopt;
  return sum;
}

void append_factor(std::string& text, std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.starts_with(kFormulaMark)) {
    text += name.substr(1);
  } else if (!name.empty() && std::ranges::all_of(name, is_plain) &&
             std::isdigit(static_cast<unsigned char>(name.front())) == 0) {
    text += name;
  } else {
    // Quoted, so that a dim named "n+1" is not taken for the sum.
    text += '`';
    for (const char c : name) text.append(c == '`' ? 2 : 1, c);
    text += '`';
  }
}

}  // namespace

std::optional<Polynomial> add(Polynomial a, const Polynomial& b) {
  a.insert(a.end(), b.begin(), b.end());
  return normalize(std::move(a));
}

std::optional<Polynomial> multiply(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const Term& x : a) {
    for (const Term& y : b) {
      Term& term = product.emplace_back();
      if (__builtin_mul_overflow(x.coefficient, y.coefficient, &term.coefficient)) {
        return std::nullopt;
      }
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), by_text);
    }
  }
  return normalize(std::move(product));
}

std::optional<Polynomial> divide_exactly(Polynomial dividend, const Polynomial& divisor) {
  if (divisor.empty()) return std::nullopt;
  const Term& unit = divisor.front();
  Polynomial quotient;
  while (!dividend.empty()) {
    const Term& lead = dividend.front();
    if (quotient.size() == kMaxTerms || lead.coefficient == INT64_MIN ||
        lead.coefficient % unit.coefficient != 0 ||
        !std::ranges::includes(lead.factors, unit.factors, by_text)) {
      return std::nullopt;
    }
    Term& step = quotient.emplace_back(Term{lead.coefficient / unit.coefficient});
    std::ranges::set_difference(lead.factors, unit.factors, std::back_inserter(step.factors),
                                by_text);
    const auto taken = multiply({{-step.coefficient, step.factors}}, divisor);
    auto rest = taken ? add(std::move(dividend), *taken) : std::nullopt;
    if (!rest) return std::nullopt;
    dividend = std::move(*rest);
  }
  return quotient;
}

std::string spell(const Polynomial& polynomial) {
  std::string text;
  for (const Term& term : polynomial) {
    if (!text.empty() && term.coefficient > 0) text += '+';
    bool first = term.coefficient == 1 && !term.factors.empty();
    if (!first) text += std::to_string(term.coefficient);
    for (const Symbol factor : term.factors) {
      if (!std::exchange(first, false)) text += '*';
      append_factor(text, factor.str());
    }
  }
  return text.empty() ? "0" : text;
}

}  // namespace regraft::onnx
