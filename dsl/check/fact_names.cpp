#include "dsl/check/fact_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <string>

namespace regraft::dsl {
namespace {

/// The words of an op's body that take no `=`.
constexpr auto kKeywords =
    std::to_array<std::string_view>({"pure", "commutative", "removed", "open", "since"});
constexpr std::string_view kWordCharacters = "abcdefghijklmnopqrstuvwxyz_0123456789";
/// Shorter words lie too close together for a slip to be certain.
constexpr std::size_t kShortestCertain = 5;

/// Whether they differ by at most one letter added, dropped or changed, or by two swapped.
bool is_slip(std::string_view a, std::string_view b) {
  for (; !a.empty() && !b.empty() && a.front() == b.front(); b.remove_prefix(1)) a.remove_prefix(1);
  for (; !a.empty() && !b.empty() && a.back() == b.back(); b.remove_suffix(1)) a.remove_suffix(1);
  const bool is_swap = a.size() == 2 && b.size() == 2 && a[0] == b[1] && a[1] == b[0];
  return is_swap || (a.size() <= 1 && b.size() <= 1);
}

/// A word and its plural are both words, so either may be meant.
bool differ_in_number(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  return a.ends_with('s') && a.substr(0, a.size() - 1) == b;
}

}  // namespace

FactNames::FactNames(const std::vector<std::pair<std::string_view, std::string_view>>& shipped) {
  // The engine reads this one, though no shipped table needs it.
  names_.insert("result");
  for (const auto& [path, text] : shipped) {
    if (path.ends_with("/sampling.graft")) continue;
    if (path.find("/ops/") != std::string_view::npos) add_from(text);
  }
}

// Parsing the tables would take longer than most runs. In their text, ` = ` follows only a fact's
// name, a function's parameters and an attribute's kind.
void FactNames::add_from(std::string_view table) {
  for (auto sign = table.find('='); sign != table.npos; sign = table.find('=', sign + 1)) {
    if (sign == 0 || table[sign - 1] != ' ' || table.substr(sign).starts_with("==")) continue;
    const std::string_view line = table.substr(0, sign - 1).substr(table.rfind('\n', sign) + 1);
    const std::size_t start = line.find_last_not_of(kWordCharacters) + 1;
    if (start < line.size() && !line.substr(0, start).ends_with(": ") &&
        line.find('#') == line.npos) {
      names_.insert(line.substr(start));
    }
  }
}

void FactNames::check(const Context& context, const Syntax& op) const {
  for (const Syntax& part : op.children) {
    if (!part.is(Syntax::Kind::Fact) || names_.contains(part[0].text)) continue;
    const Syntax& name = part[0];
    if (std::ranges::count(kKeywords, name.text) > 0) {
      context.error(name, fmt::format("'{}' is written without '='", name.text));
      continue;
    }
    const std::string word = boost::to_lower_copy(name.text);
    const auto meant =
        std::ranges::find_if(names_, [&](std::string_view known) { return is_slip(word, known); });
    if (meant == names_.end()) continue;
    const std::string message = fmt::format(
        "unknown fact '{}'; did you mean '{}'? A fact of your own needs a name less like it",
        name.text, *meant);
    if (meant->size() >= kShortestCertain && !differ_in_number(word, *meant)) {
      context.error(name, message);
    } else {
      context.diagnostics().warning(name.span, message);
    }
  }
}

}  // namespace regraft::dsl
