#include "formats/onnx/stated_types.h"

#include <vector>

#include "engine/graph/graph_internals.h"
#include "formats/onnx/proto/schema.h"
#include "ops/onnx/dims/dim_names.h"

namespace regraft::onnx {

ValueInfo ValueInfo::parse(std::string_view value_info_proto) {
  ValueInfo info;
  for (const Field& field : Fields(value_info_proto)) {
    if (field.tag() == ValueInfoField::Name) info.name = field.bytes();
    if (field.tag() == ValueInfoField::Type) info.type = field.bytes();
  }
  return info;
}

void StatedTypes::state_model_inputs(std::span<const ValueId> values,
                                     std::span<const ValueInfo> infos) {
  std::vector<Type> types;
  std::unordered_map<Symbol, int> mentions;
  for (const ValueInfo& info : infos) {
    types.push_back(decode_type(info.type));
    for (const Dim dim : types.back().dims()) {
      if (dim.is_named()) ++mentions[dim.name()];
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    // The tensors of a sequence may differ in the very dim that one name stands for.
    const bool is_tensor = types[i].is_tensor();
    const Type type = without_dims(types[i], [&](Dim dim) {
      if (!dim.is_named()) return false;
      return !is_tensor || is_placeholder(dim.name()) ||
             (is_generated(dim.name()) && mentions[dim.name()] > 1);
    });
    record(values[i], type);
    for (const Dim dim : type.dims()) {
      if (dim.is_named()) model_.input_dims.insert(dim.name());
    }
  }
}

void StatedTypes::state_elements(ValueId value, std::string_view type_proto) {
  const auto [entry, is_first] = elements_.try_emplace(type_proto);
  if (is_first) entry->second = without_shape(decode_type(type_proto));
  record(value, entry->second);
}

void StatedTypes::record(ValueId value, Type type) {
  std::vector<Type>& types = model_.stated_types;
  if (value.index() >= types.size()) types.resize(value.index() + 1);
  if (types[value.index()].is_unknown()) types[value.index()] = type;
}

Type stated_elements(const Graph& graph, const Model& model, ValueId value) {
  const GraphInternals internals(graph);
  const NodeId node = graph.producer(value);
  // The file describes the node as it was.
  if (internals.is_edited(node)) return {};
  if (!internals.is_new(node)) return model.stated_type(value);
  const NodeId origin = internals.origin(node);
  const std::string_view source = internals.source(node);
  const bool is_copy = origin && !source.empty() && !internals.is_edited(origin) &&
                       source.data() == internals.source(origin).data();
  return is_copy ? model.stated_type(graph.output(origin, graph.position(value))) : Type();
}

}  // namespace regraft::onnx
