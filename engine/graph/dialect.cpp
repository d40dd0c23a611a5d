#include "engine/graph/dialect.h"

#include <fmt/core.h>

namespace regraft {

std::optional<Type> Dialect::declared_type(const Graph& /*graph*/, ValueId /*value*/) const {
  return std::nullopt;
}

int Dialect::version(Symbol /*op*/) const { return kNewestVersion; }

std::optional<bool> Dialect::has_side_effects(const Graph& /*graph*/, NodeId /*node*/) const {
  return std::nullopt;
}

bool Dialect::is_back_edge(Symbol /*from_op*/, Symbol /*to_op*/) const { return false; }

Datum Dialect::module_attribute(std::string_view /*key*/) const { return {}; }

Datum Dialect::convert_attribute(const Graph& /*graph*/, Symbol /*op*/, Symbol /*name*/,
                                 Datum value) const {
  return value;
}

NodeId Dialect::anchor(Context& /*context*/) const { return {}; }

bool Dialect::has_devices() const { return false; }

bool Dialect::has_implicit_outputs() const { return false; }

bool Dialect::can_be_output(const Graph& /*graph*/, UseId /*result*/, ValueId /*value*/) const {
  return true;
}

Symbol Dialect::identity_op() const { return {}; }

std::string Dialect::function_name(std::string_view stem, std::size_t number) const {
  return fmt::format("{}_{}", stem.empty() ? "function" : stem, number);
}

}  // namespace regraft
