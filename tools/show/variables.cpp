#include "tools/show/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "regraft/characters.h"

namespace regraft::tools {
namespace {

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_alphanumeric(char c) { return is_lower(c) || is_upper(c) || is_digit(c); }

bool is_variable(std::string_view text) {
  constexpr auto kKeywords = std::to_array<std::string_view>(
      {"and", "as",    "before", "do",    "else",    "erase",   "expect", "fail",  "fn",
       "for", "given", "if",     "in",    "inf",     "is",      "let",    "match", "nan",
       "not", "or",    "order",  "where", "replace", "rewrite", "set",    "with"});
  return is_word(text) && is_lower(text.front()) && !find_dtype(text) &&
         std::ranges::count(kKeywords, text) == 0;
}

/// "mat_mul_1" for "/layer.0/MatMul_1_output_0".
std::string stem_of(std::string_view name) {
  constexpr std::size_t kLongest = 24;
  if (name.ends_with("_output_0")) name = name.substr(0, name.rfind("_output_0"));
  name.remove_prefix(name.find_last_of("/:") + 1);
  std::string stem;
  char previous = '_';
  for (const char c : name) {
    if (is_alphanumeric(c)) {
      const bool starts_word = !is_alphanumeric(previous) || (is_lower(previous) && is_upper(c));
      if (starts_word && !stem.empty()) stem += '_';
      stem += is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    }
    previous = c;
  }
  // The last words of a long name tell the most.
  const std::size_t cut =
      stem.size() > kLongest ? stem.find('_', stem.size() - kLongest - 1) : stem.npos;
  return cut == stem.npos ? stem : stem.substr(cut + 1);
}

/// The values of a function or the main region, with those of the regions nested in it.
std::map<RegionId, std::vector<ValueId>> values_by_scope(const Graph& graph) {
  std::map<RegionId, std::vector<ValueId>> scopes;
  for (const RegionId region : graph.regions()) {
    RegionId outermost = region;
    while (const NodeId owner = graph.owner(outermost)) outermost = graph.region(owner);
    std::vector<ValueId>& values = scopes[outermost];
    for (const NodeId node : graph.nodes(region)) {
      values.insert(values.end(), graph.outputs(node).begin(), graph.outputs(node).end());
    }
  }
  return scopes;
}

std::string_view own_name(const Graph& graph, ValueId value) {
  return graph.name(value).empty() ? graph.name(graph.producer(value)) : graph.name(value);
}

}  // namespace

bool is_word_character(char c) { return is_alphanumeric(c) || c == '_'; }

bool is_word(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word_character);
}

std::vector<std::string> variable_names(const Graph& graph) {
  std::vector<std::string> names(graph.value_limit());
  for (const auto& [scope, values] : values_by_scope(graph)) {
    // Each name that is taken, with the last number that was put after it.
    std::unordered_map<std::string, std::size_t> taken;
    for (const ValueId value : values) {
      const std::string_view own = own_name(graph, value);
      if (is_variable(own) && taken.emplace(own, 0).second) names[value.index()] = own;
    }
    for (const ValueId value : values) {
      std::string& name = names[value.index()];
      if (!name.empty()) continue;
      std::string stem = stem_of(own_name(graph, value));
      if (stem.empty()) stem = stem_of(graph.op(graph.producer(value)).str());
      if (!is_word(stem)) stem.insert(0, "v");
      name = stem;
      while (!is_variable(name) || taken.contains(name)) {
        name = fmt::format("{}_{}", stem, ++taken[stem]);
      }
      taken.emplace(name, 0);
    }
  }
  return names;
}

}  // namespace regraft::tools
