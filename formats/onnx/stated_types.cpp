#include "formats/onnx/stated_types.h"

#include <vector>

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

const StatedTypes::Statement& StatedTypes::decode(std::string_view type_proto) {
  if (last_ != nullptr && last_->first == type_proto) return last_->second;
  auto entry = decoded_.find(type_proto);
  if (entry == decoded_.end()) {
    const Type whole = decode_type(type_proto);
    entry = decoded_.emplace(type_proto, Statement{whole, without_shape(whole)}).first;
  }
  last_ = &*entry;
  return entry->second;
}

void StatedTypes::record(ValueId value, Type type) {
  std::vector<Type>& types = model_.stated_types;
  if (value.index() >= types.size()) types.resize(value.index() + 1);
  if (types[value.index()].is_unknown()) types[value.index()] = type;
}

}  // namespace regraft::onnx
