#include "formats/onnx/stated_types.h"

#include "formats/onnx/schema.h"

namespace regraft::onnx {

ValueInfo ValueInfo::parse(std::string_view value_info_proto) {
  ValueInfo info;
  for (const Field& field : Fields(value_info_proto)) {
    if (field.tag() == ValueInfoField::Name) info.name = field.bytes();
    if (field.tag() == ValueInfoField::Type) info.type = field.bytes();
  }
  return info;
}

void StatedTypes::state_model_input(ValueId value, std::string_view type_proto) {
  const Type type = decode_type(type_proto);
  record(value, {.type = type, .is_final = true});
  model_inputs_.push_back(value);
  has_unnamed_input_dim_ |= !type.has_rank();
  for (const Dim dim : type.dims()) {
    has_unnamed_input_dim_ |= dim.is_unknown();
    if (dim.is_named()) model_.input_dims.insert(dim.name());
  }
}

void StatedTypes::state_intermediate(ValueId value, std::string_view type_proto) {
  const auto [entry, is_first] = decoded_.try_emplace(type_proto);
  StatedType& stated = entry->second;
  if (is_first) {
    stated.type = decode_type(type_proto);
    stated.is_final = stated.type.has_rank() && stated.type.dtype() != DType::Unknown;
    for (const Dim dim : stated.type.dims()) {
      const bool is_input_dim = dim.is_named() && model_.input_dims.contains(dim.name());
      if (is_input_dim) carried_dims_.insert(dim.name());
      stated.is_final &= dim.is_static() || is_input_dim;
    }
  }
  record(value, stated);
}

void StatedTypes::state(ValueId value, std::string_view type_proto) {
  record(value, {.type = decode_type(type_proto)});
}

void StatedTypes::finish() {
  // Tools that make an input's dim dynamic often leave the old size all over `value_info`. Such a
  // dim has no name, or one that `value_info` never uses.
  if (!has_unnamed_input_dim_ && carried_dims_.size() == model_.input_dims.size()) return;
  for (StatedType& stated : model_.stated_types) stated.is_final = false;
  for (const ValueId input : model_inputs_) model_.stated_types[input.index()].is_final = true;
}

void StatedTypes::record(ValueId value, StatedType stated) {
  std::vector<StatedType>& types = model_.stated_types;
  if (value.index() >= types.size()) types.resize(value.index() + 1);
  if (types[value.index()].type.is_unknown()) types[value.index()] = stated;
}

}  // namespace regraft::onnx
