// Tuples, tokens, and ops that call computations.

#include <algorithm>
#include <array>

#include "formats/hlo/inference/site.h"
#include "formats/hlo/syntax/attributes.h"
#include "formats/hlo/syntax/shapes.h"

namespace regraft::hlo {
namespace {

Type tuple(const Site& site) { return Type::tuple(site.types()); }

Type get_tuple_element(const Site& site) {
  const Type x = site.type(0);
  const std::int64_t index = site.attribute("index").as_int();
  site.require(x.is_tuple() && is_below(index, x.elements().size()), "cannot take element {} of {}",
               index, x);
  return x.elements()[index];
}

Type parameter(const Site& site) {
  const std::span<const NodeId> all = site.graph().parameters(site.graph().region(site.node()));
  const std::int64_t number = site.attribute("parameter_number").as_int();
  site.require(is_below(number, all.size()) && all[number] == site.node(),
               "cannot change its number to {}", number);
  return site.stated();
}

Type after_all(const Site& site) {
  for (std::size_t i = 0; i < site.operand_count(); ++i) site.require_type(i, token_type());
  return token_type();
}

Type add_dependency(const Site& site) {
  site.require_type(1, token_type());
  return site.type(0);
}

Type infeed(const Site& site) {
  site.require_type(0, token_type());
  const std::span<const Type> parts = site.stated().elements();
  if (site.stated().is_unknown()) return {};
  return Type::tuple(std::array{parts.empty() ? site.stated() : parts[0], token_type()});
}

Type outfeed(const Site& site) {
  site.require_type(1, token_type());
  if (const Datum* const shape = site.find("outfeed_shape")) {
    Scanner scanner(shape->as_string());
    site.require_type(0, read_shape(scanner));
  }
  return token_type();
}

Type call(const Site& site) { return site.call(site.attribute("to_apply"), site.types()); }

/// The part of `type` at an index such as `{0, 1}`.
Type part_at(const Site& site, std::string_view part, Type type) {
  Scanner scanner(part);
  scanner.expect('{');
  while (!scanner.accept('}')) {
    const std::int64_t index = scanner.count("an index");
    site.require(is_below(index, type.elements().size()), "cannot alias element {} of {}", index,
                 type);
    type = type.elements()[index];
    scanner.accept(',');
  }
  return type;
}

void require_aliases(const Site& site, Type result) {
  const Datum* const aliases = site.find("output_to_operand_aliasing");
  if (aliases == nullptr || result.is_unknown()) return;
  for (const auto& [output_part, operand, operand_part] : read_aliases(aliases->as_string())) {
    const Type output = part_at(site, output_part, result);
    site.require(is_below(operand, site.operand_count()), "has no operand {} to alias", operand);
    const Type input = part_at(site, operand_part, site.type(operand));
    site.require(!is_array(input) || !is_array(output) || are_compatible(input, output),
                 "cannot alias {} with {}", output, input);
  }
}

Type fusion(const Site& site) {
  const Type result = site.call(site.attribute("calls"), site.types());
  require_aliases(site, result);
  return result;
}

Type custom_call(const Site& site) {
  if (const Datum* const constraints = site.find("operand_layout_constraints")) {
    Scanner scanner(constraints->as_string());
    std::vector<Type> shapes;
    scanner.expect('{');
    while (!scanner.accept('}')) {
      if (!shapes.empty()) scanner.expect(',');
      shapes.push_back(read_shape(scanner));
    }
    site.require(std::ranges::equal(shapes, site.types(), are_compatible),
                 "has layout constraints for {}, but takes {}", Type::tuple(shapes), tuple(site));
  }
  require_aliases(site, site.stated());
  return site.stated();
}

Type loop(const Site& site) {
  const Type state = site.type(0);
  site.call(site.attribute("condition"), {&state, 1}, Type::scalar(DType::Bool));
  site.call(site.attribute("body"), {&state, 1}, state);
  return state;
}

/// A type that either branch may give: bounded where either is.
Type either(Type a, Type b) {
  if (a.is_tuple()) {
    std::vector<Type> elements(a.elements().size());
    std::ranges::transform(a.elements(), b.elements(), elements.begin(), either);
    return Type::tuple(elements);
  }
  if (!a.has_rank()) return a;
  Dims dims = dims_of(a);
  std::ranges::transform(dims, b.dims(), dims.begin(), merge);
  return Type::tensor(a.dtype(), dims, a.layout());
}

Type conditional(const Site& site) {
  const bool is_binary = site.array(0).dtype() == DType::Bool;
  site.require_type(0, Type::scalar(is_binary ? DType::Bool : DType::I32));
  const auto has = [&](std::string_view name) { return site.find(name) != nullptr; };
  site.require(has("true_computation") == is_binary && has("false_computation") == is_binary &&
                   has("branch_computations") != is_binary,
               "needs {} to choose by {}",
               is_binary ? "'true_computation' and 'false_computation'" : "'branch_computations'",
               site.type(0));
  const List branches =
      is_binary ? List{site.attribute("true_computation"), site.attribute("false_computation")}
                : site.attribute("branch_computations").as_list();
  site.require(!branches.empty() && site.operand_count() == 1 + branches.size(),
               "needs an operand for each branch");
  Type result = site.call(branches[0], std::array{site.type(1)});
  for (std::size_t i = 1; i < branches.size(); ++i) {
    const Type other = site.call(branches[i], std::array{site.type(1 + i)});
    site.require(are_compatible(result, other), "has branches that give {} and {}", result, other);
    result = either(result, other);
  }
  return result;
}

constexpr std::array kControlFlowRules = std::to_array<ShapeRule>({
    {"AddDependency", add_dependency, like_operand<0>},
    {"Copy Domain OptimizationBarrier", like_operand<0>},
    {"Tuple", tuple},
    {"GetTupleElement", get_tuple_element},
    {"Parameter", parameter},
    {"AfterAll", after_all},
    {"Infeed", infeed},
    {"Outfeed", outfeed},
    {"Call", call},
    {"Fusion", fusion},
    {"CustomCall", custom_call},
    {"While", loop, like_operand<0>},
    {"Conditional", conditional},
});

}  // namespace

std::span<const ShapeRule> control_flow_rules() { return kControlFlowRules; }

}  // namespace regraft::hlo
