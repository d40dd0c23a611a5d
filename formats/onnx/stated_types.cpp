#include "formats/onnx/stated_types.h"

#include <algorithm>
#include <limits>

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
      stated.is_final &= dim.is_static() || is_input_dim;
    }
  }
  record(value, stated);
}

void StatedTypes::state(ValueId value, std::string_view type_proto) {
  record(value, {.type = decode_type(type_proto)});
}

bool StatedTypes::loses_a_dim(const Graph& graph) const {
  using DimSet = std::uint64_t;
  const std::vector<Symbol> names(model_.input_dims.begin(), model_.input_dims.end());
  if (names.size() > std::numeric_limits<DimSet>::digits) return true;
  const auto dims_of = [&](Type type) {
    DimSet set = 0;
    for (const Dim dim : type.dims()) {
      if (dim.is_named())
        set |= DimSet{1} << (std::ranges::find(names, dim.name()) - names.begin());
    }
    return set;
  };
  std::vector<DimSet> carried(graph.value_limit());
  for (const NodeId node : graph.nodes(graph.main_region())) {
    // A subgraph may read any value.
    DimSet given = graph.calls(node).empty() ? 0 : ~DimSet{0};
    for (const UseId use : graph.operands(node)) {
      if (const ValueId operand = graph.value(use)) given |= carried[operand.index()];
    }
    for (const ValueId value : graph.outputs(node)) {
      const StatedType stated = model_.stated_type(value);
      carried[value.index()] = stated.is_final ? dims_of(stated.type) : given;
      if ((given & ~carried[value.index()]) != 0) return true;
    }
  }
  return false;
}

void StatedTypes::finish(const Graph& graph) {
  // Tools that make an input's dim dynamic often leave its old size in `value_info`. Where that may
  // have happened, inference decides.
  if (decoded_.empty() || (!has_unnamed_input_dim_ && !loses_a_dim(graph))) return;
  for (StatedType& stated : model_.stated_types) stated.is_final = false;
  for (const ValueId input : model_inputs_) model_.stated_types[input.index()].is_final = true;
}

void StatedTypes::record(ValueId value, StatedType stated) {
  std::vector<StatedType>& types = model_.stated_types;
  if (value.index() >= types.size()) types.resize(value.index() + 1);
  if (types[value.index()].type.is_unknown()) types[value.index()] = stated;
}

}  // namespace regraft::onnx
