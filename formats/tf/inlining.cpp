#include "formats/tf/inlining.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/graph/graph_internals.h"
#include "formats/tf/proto/attributes.h"
#include "regraft/error.h"

namespace regraft::tf {
namespace {

using Kind = Datum::Kind;

/// What the call gives for the function's attributes: beside its name, or else as its own.
const Attributes& given_attributes(const Graph& graph, NodeId call, RegionId function) {
  for (const Attribute& attribute : graph.attributes(call)) {
    if (attribute.value.is(Kind::Function) &&
        attribute.value.as_function().name == graph.name(function)) {
      return attribute.value.as_function().attributes;
    }
  }
  return graph.attributes(call);
}

Datum instantiated(const Graph& graph, const Datum& value, const Attributes& given) {
  if (value.is(Kind::Function)) {
    FunctionRef function = value.as_function();
    for (Attribute& inner : function.attributes)
      inner.value = instantiated(graph, inner.value, given);
    return function.attributes == value.as_function().attributes ? value : Datum(function);
  }
  if (!value.spelling() ||
      !is_placeholder(GraphInternals(graph).spelling(value.spelling()).bytes)) {
    return value;
  }
  const std::string_view name = std::string_view(value.as_string()).substr(1);
  const Datum* const argument = find(given, Symbol(name));
  if (argument == nullptr) throw Skip(fmt::format("the call gives no attribute '{}'", name));
  return *argument;
}

}  // namespace

Attributes attributes_at_call(const Graph& graph, NodeId node, NodeId call) {
  static const Symbol kColocations("_class");
  static const Symbol kFrameName("frame_name");
  Attributes attributes = graph.attributes(node);
  if (!call) return attributes;
  const Attributes& given = given_attributes(graph, call, graph.region(node));
  for (Attribute& attribute : attributes) {
    attribute.value = instantiated(graph, attribute.value, given);
    // Two copies of a loop would otherwise be one frame.
    if (attribute.name == kFrameName && attribute.value.is(Kind::String)) {
      attribute.value =
          fmt::format("{}_{}/{}", graph.label(call), call.index(), attribute.value.as_string());
    }
  }

  // Its own name nodes of the function, which mean nothing, or something else, to the caller.
  std::erase_if(attributes, [](const Attribute& entry) { return entry.name == kColocations; });
  if (const Datum* const groups = find(graph.attributes(call), kColocations)) {
    attributes.push_back({kColocations, *groups});
  }
  return attributes;
}

Attributes attributes_in_function(const Graph& graph, NodeId node, NodeId call) {
  Attributes attributes = attributes_at_call(graph, node, call);
  std::erase_if(attributes, [](const Attribute& entry) { return entry.name.str() == "_class"; });
  return attributes;
}

}  // namespace regraft::tf
