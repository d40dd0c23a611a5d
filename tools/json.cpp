#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/tools.h"

namespace regraft::tools {
namespace {

using Json = nlohmann::ordered_json;

Json convert_float(const Datum& datum) {
  const double number = datum.as_float();
  // JSON has no such numbers, and null would pass for `None`.
  if (!std::isfinite(number)) return fmt::format("{}", number);
  if (!datum.is_single()) return number;
  // 0.1, and not the 0.10000000149011612 that it is in 64 bits.
  return std::stod(fmt::format("{}", static_cast<float>(number)));
}

Json convert(const Datum& datum) {
  switch (datum.kind()) {
    case Datum::Kind::None: return nullptr;
    case Datum::Kind::Bool: return datum.as_bool();
    case Datum::Kind::Int: return datum.as_int();
    case Datum::Kind::Float: return convert_float(datum);
    case Datum::Kind::List: {
      Json array = Json::array();
      for (const Datum& element : datum.as_list()) array.push_back(convert(element));
      return array;
    }
    case Datum::Kind::Dict: {
      // The names are distinct, so this spares `operator[]`'s search for each.
      Json::object_t object;
      for (const Attribute& entry : datum.as_dict()) {
        object.emplace_back(entry.name.str(), convert(entry.value));
      }
      return object;
    }
    default: return datum.as_string();
  }
}

/// Names in a graph need not be UTF-8, but JSON must be.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace

std::string to_json(const Report& report, const Seconds& seconds) {
  Json rules = Json::object();
  for (const Report::Count& count : report.rules) rules[count.rule] = count.applied;
  return dump({
      {"nodes", {{"before", report.nodes_before}, {"after", report.nodes_after}}},
      {"rules", rules},
      {"seconds", {{"read", seconds.read}, {"rewrite", seconds.rewrite}, {"write", seconds.write}}},
  });
}

std::string to_json(const std::vector<Match>& matches) {
  if (matches.empty()) return "[]";
  std::string text;
  for (const Match& match : matches) {
    text += text.empty() ? "[\n  " : ",\n  ";
    text += dump({{"root", match.root}, {"bindings", convert(match.bindings)}});
  }
  return text + "\n]";
}

std::string to_json(const Datum& datum) { return dump(convert(datum)); }

}  // namespace regraft::tools
