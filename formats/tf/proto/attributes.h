// AttrValue, to and from what rules see. A shape is a list of sizes, with -1 for an unknown one, or
// the string "unknown" if even its rank is; a function's own attribute T is the string "$T".
#pragma once

#include <string>
#include <string_view>

#include "formats/tf/proto/messages.h"
#include "formats/tf/proto/tensors.h"
#include "regraft/graph.h"

namespace regraft::tf {

inline constexpr std::string_view kUnknownShape = "unknown";

/// The `attr` map that is field `number` of a message. Each value remembers its bytes.
Attributes decode_attributes(const Graph& graph, std::string_view message, Tag number);
/// One attribute of a NodeDef; `None` if it has no such.
Datum decode_attribute(const Graph& graph, std::string_view node, std::string_view name);
Datum decode_value(const Graph& graph, std::string_view attr_value);
/// Whether it stands for an attribute of the function that holds the node.
bool is_placeholder(std::string_view attr_value);
/// The function that the value names, or each in its list.
std::vector<std::string_view> named_functions(std::string_view attr_value);

/// `kind` is as in the op table ("int", "shapes"), or empty for an attribute that no op declares.
/// Throws `Error` if the value is not of that kind.
Datum convert_value(const Graph& graph, Symbol kind, const Datum& value);
/// Adds an entry of an `attr` map, in the bytes that the value was read from if it has any.
void add_attribute(const Graph& graph, const Attribute& attribute, Symbol kind, Tag number,
                   Message& message);

Datum shape_datum(Type type);
/// Absent also if the value is no shape.
PartialShape as_shape(const Datum& value);

}  // namespace regraft::tf
