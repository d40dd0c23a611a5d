// Ops on sequences and optionals. A sequence's type says what is true of all its tensors.
#include <algorithm>

#include "ops/onnx/inference/site.h"

namespace regraft::onnx {
namespace {

Type element_of(Type container) {
  return container.elements().size() == 1 ? container.elements().front() : Type();
}

Type sequence_of(Type element) { return Type::container(Symbol("sequence"), {&element, 1}); }

void sequence_empty(Site& site) {
  site.set_type(0, sequence_of(Type::unranked(site.dtype("dtype", DType::F32))));
}

void sequence_construct(Site& site) {
  Type element = site.type(0);
  for (std::size_t i = 1; i < site.operand_count(); ++i)
    element = common_type(element, site.type(i));
  site.set_type(0, sequence_of(element));
}

void sequence_insert(Site& site) {
  site.set_type(0, sequence_of(common_type(element_of(site.type(0)), site.type(1))));
}

void sequence_erase(Site& site) { site.set_type(0, site.type(0)); }

void sequence_at(Site& site) { site.set_type(0, element_of(site.type(0))); }

/// The length that every piece has along the axis, if they are alike.
Extent piece_length(const Site& site, Extent whole) {
  const Extents sizes = site.elements(1).value_or(Extents());
  if (sizes.empty()) return {};
  const Extent first = sizes.front();
  const bool are_alike =
      site.rank(1) == 0 ? (floor_divide(whole, first) * first).is(whole)
                        : std::ranges::all_of(sizes, [&](Extent size) { return size.is(first); });
  return are_alike ? first : Extent();
}

void split_to_sequence(Site& site) {
  const DType dtype = site.type(0).dtype();
  site.set_type(0, sequence_of(Type::unranked(dtype)));
  const Extents shape = site.shape(0);
  const std::size_t axis = to_position(site.integer("axis", 0), shape.size());
  std::vector<Dim> dims(shape.size());
  std::ranges::transform(shape, dims.begin(), &Extent::dim);
  dims[axis] = site.has(1) ? piece_length(site, shape[axis]).dim() : 1;
  if (site.integer("keepdims", 1) == 0) {
    // The specification ignores `keepdims` when sizes are given, and onnxruntime does not.
    if (site.has(1)) return;
    dims.erase(dims.begin() + axis);
  }
  site.set_type(0, sequence_of(Type::tensor(dtype, dims)));
}

void concat_from_sequence(Site& site) {
  const Type element = element_of(site.type(0));
  site.set_dtype(0, element.dtype());
  if (!element.has_rank()) return;
  std::vector<Dim> dims(element.dims().begin(), element.dims().end());
  const bool is_stacked = site.integer("new_axis", 0) != 0;
  const std::size_t axis = to_position(site.integer("axis"), dims.size() + (is_stacked ? 1 : 0));
  if (is_stacked) dims.emplace(dims.begin() + axis);
  dims[axis] = {};
  site.set_type(0, Type::tensor(element.dtype(), dims));
}

void optional(Site& site) {
  const Datum* const stated = site.attribute("type");
  const Type element = site.has(0) || stated == nullptr ? site.type(0) : stated->as_type();
  site.set_type(0, Type::container(Symbol("optional"), {&element, 1}));
}

void optional_get_element(Site& site) {
  const Type type = site.type(0);
  site.set_type(0, type.container_name().str() == "optional" ? element_of(type) : type);
}

constexpr InferenceRule kContainersRules[] = {
    {"SequenceEmpty", sequence_empty},
    {"SequenceConstruct", sequence_construct},
    {"SequenceInsert", sequence_insert},
    {"SequenceErase", sequence_erase},
    {"SequenceAt", sequence_at},
    {"SplitToSequence", split_to_sequence},
    {"ConcatFromSequence", concat_from_sequence},
    {"Optional", optional},
    {"OptionalGetElement", optional_get_element},
};

}  // namespace

std::span<const InferenceRule> container_rules() { return kContainersRules; }

}  // namespace regraft::onnx
