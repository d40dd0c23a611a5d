#include "builtin/onnx/ranges.h"

#include <algorithm>
#include <map>
#include <string>

#include "regraft/error.h"
#include "regraft/op_info.h"

namespace regraft::builtin::onnx {

Role role_of(const Graph& graph, NodeId node) {
  static const Symbol precision("precision");
  static const std::map<std::string, Role, std::less<>> roles = {
      {"plain", Role::Plain},
      {"moves", Role::Moves},
      {"multiplies", Role::Multiplies},
      {"divides", Role::Divides},
      {"contracts", Role::Contracts},
      {"widens", Role::Widens},
      {"exponentiates", Role::Exponentiates},
      {"inverts", Role::Inverts},
      {"bounds", Role::Bounds},
      {"single", Role::Single},
      {"indifferent", Role::Indifferent}};
  const Datum stated = graph.fact(node, precision);
  if (!stated.is(Datum::Kind::String)) {
    const OpInfo* const op = graph.op_info(graph.op(node));
    return op != nullptr && op->has_signature ? Role::Plain : Role::Single;
  }
  const auto found = roles.find(stated.as_string());
  if (found == roles.end())
    throw Error("there is no precision '" + std::string(stated.as_string()) + "'");
  return found->second;
}

Range result_range(Role role, std::span<const Range> operands) {
  const Range widest = operands.empty() ? Range::Index : std::ranges::max(operands);
  if (widest == Range::Index) {
    return role == Role::Widens || role == Role::Exponentiates ? Range::Wide : widest;
  }
  if (role == Role::Bounds) return Range::Data;
  if (role == Role::Exponentiates) return Range::Wide;
  if (widest == Range::Huge) return widest;
  switch (role) {
    case Role::Moves: return widest;
    case Role::Widens: return Range::Wide;
    case Role::Inverts: return Range::Inverse;
    case Role::Contracts: return Range::Data;
    case Role::Divides:
      if (operands.front() == Range::Index) return Range::Inverse;
      return operands.back() == Range::Index && widest > Range::Data ? Range::Wide : Range::Data;
    case Role::Multiplies:
      if (widest != Range::Inverse) return widest;
      return std::ranges::count(operands, Range::Data) != 0 ? Range::Data : widest;
    default: return widest == Range::Data ? widest : Range::Wide;
  }
}

}  // namespace regraft::builtin::onnx
