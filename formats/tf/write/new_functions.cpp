#include "formats/tf/write/new_functions.h"

#include <algorithm>
#include <set>

#include "engine/graph/id_set.h"
#include "engine/graph/search.h"
#include "formats/tf/proto/tensors.h"
#include "formats/tf/write/body_writer.h"

namespace regraft::tf {
namespace {

Message encode_argument(const Port& port) {
  Message message;
  message.add_string(arg_def::kName, port.name.str());
  message.add_integer(arg_def::kType, encode_dtype(port.dtype));
  return message;
}

Message encode_entry(std::string_view key, std::string_view value) {
  Message entry;
  entry.add_string(MapEntry::kKey, key);
  entry.add_string(MapEntry::kValue, value);
  return entry;
}

Message encode_new_function(const Graph& graph, RegionId region) {
  const OpInfo& op = model_of(graph).functions.at(Symbol(graph.name(region)));
  const Body body{.region = region, .is_function = true};
  BodyWriter nodes(graph, body);
  std::set<std::string_view> effects;
  for (const ControlId edge : graph.control_inputs(graph.result(region))) {
    effects.insert(nodes.name_of(graph.source(edge)));
  }

  Message signature;
  signature.add_string(op_def::kName, op.name.str());
  for (const Port& port : op.operands) signature.add_message(op_def::kInput, encode_argument(port));
  for (const Port& port : op.outputs) signature.add_message(op_def::kOutput, encode_argument(port));
  if (!op.pure) signature.add_integer(op_def::kStateful, 1);
  for (const std::string_view name : effects) signature.add_string(op_def::kControlOutput, name);

  Message message;
  message.add_message(function_def::kSignature, std::move(signature));
  nodes.write_remaining(message);
  for (std::size_t i = 0; i < op.outputs.size(); ++i) {
    const std::string source = nodes.spell(graph.operand(graph.result(region), i));
    message.add_message(function_def::kRet, encode_entry(op.outputs[i].name.str(), source));
  }
  for (const std::string_view name : effects) {
    message.add_message(function_def::kControlRet, encode_entry(name, name));
  }
  return message;
}

}  // namespace

Message encode_new_functions(const Graph& graph, std::span<const Body> bodies) {
  Message library;
  if (graph.region_limit() == model_of(graph).bodies.size()) return library;
  IdSet<RegionId> needed;
  for (const Body& body : bodies) needed.insert(body.region);
  std::vector<RegionId> scratch;
  close_over(needed, scratch, [&](RegionId region, std::vector<RegionId>& callees) {
    for (const NodeId node : graph.nodes(region)) {
      for (const Call& call : graph.calls(node)) callees.push_back(call.region);
    }
  });
  for (const RegionId region : needed) {
    if (GraphInternals(graph).origin(region)) continue;
    library.add_message(library::kFunction, encode_new_function(graph, region));
  }
  return library;
}

}  // namespace regraft::tf
