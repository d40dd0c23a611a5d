#include "formats/onnx/write/claims.h"

#include <algorithm>
#include <vector>

#include "ops/onnx/dims/dim_names.h"
#include "ops/onnx/dims/extent.h"

namespace regraft::onnx {
namespace {

bool are_like_containers(Type a, Type b) {
  return !a.container_name().empty() && a.container_name() == b.container_name() &&
         a.elements().size() == b.elements().size();
}

bool have_same_rank(Type a, Type b) {
  return a.has_rank() && b.has_rank() && a.dims().size() == b.dims().size();
}

template <class Function>
Type zip_elements(Type a, Type b, Function function) {
  std::vector<Type> elements(a.elements().size());
  std::ranges::transform(a.elements(), b.elements(), elements.begin(), function);
  return Type::container(a.container_name(), elements);
}

}  // namespace

void add_value_info(Message& message, const Field& field, std::string_view name) {
  if (find_bytes(field.bytes(), ValueInfoField::Name) == name) {
    message.add_field(field);
  } else {
    message.add_message(field.tag(), with_string(field.bytes(), ValueInfoField::Name, name));
  }
}

bool states_too_much(const Model& model, const Body& main, std::size_t output, Type inferred) {
  const Type stated = output < main.stated_results.size() ? main.stated_results[output] : Type();
  if (!stated.has_rank()) return false;
  if (!inferred.has_rank()) return true;
  const auto is_safe = [&](Dim claim, Dim actual) {
    if (claim.is_static()) return !actual.is_unknown() && !is_named_after_value(actual);
    // Exporters name a sum after an input's dim that equals it, as for a cache of keys.
    return claim == actual || main.is_result_read[output] || !claim.is_named() ||
           !model.input_dims.contains(claim.name());
  };
  return have_same_rank(stated, inferred) &&
         !std::ranges::equal(stated.dims(), inferred.dims(), is_safe);
}

void Claims::add(Message& message, const Field& field, Type stated, std::string_view name,
                 ValueId value, Role role) {
  const Type inferred = survey_.of(value);
  Type kept = corrected(stated, inferred);
  if (role == Role::Hint && (kept != stated || !survey_.is_beyond_inference(value))) {
    kept = confirmed(kept, inferred, value);
  }
  if (kept == stated) return add_value_info(message, field, name);
  Message info = encode_value_info(name, kept);
  for (const Field& part : Fields(field.bytes())) {
    if (part.tag() != ValueInfoField::Name && part.tag() != ValueInfoField::Type) {
      info.add_field(part);
    }
  }
  message.add_message(field.tag(), std::move(info));
}

bool Claims::is_false(Dim stated, Dim inferred, Type whole) const {
  if (stated == inferred || inferred.is_unknown() || is_named_after_value(inferred)) return false;
  if (stated.is_static()) return true;
  // A name may well stand for a number that some op demands, or for another name's size. It is
  // false if it has moved to another axis, or if the size is plainly greater or less.
  if (!stated.is_named() || !inferred.is_named() || !model_.input_dims.contains(stated.name())) {
    return false;
  }
  const Extent claim(stated.name(), false);
  const Extent actual(inferred.name(), false);
  const bool has_moved =
      model_.input_dims.contains(inferred.name()) && std::ranges::count(whole.dims(), stated) != 0;
  return has_moved || claim.is_at_most(actual) || actual.is_below(claim);
}

Type Claims::corrected(Type stated, Type inferred) const {
  if (stated == inferred) return stated;
  if (are_like_containers(stated, inferred)) {
    return zip_elements(stated, inferred, [this](Type a, Type b) { return corrected(a, b); });
  }
  if (!stated.is_tensor() || !inferred.is_tensor()) return stated;
  const bool knows_both = stated.dtype() != DType::Unknown && inferred.dtype() != DType::Unknown;
  const DType dtype = knows_both ? inferred.dtype() : stated.dtype();
  if (!stated.has_rank()) return Type::unranked(dtype);
  if (!inferred.has_rank()) return Type::tensor(dtype, stated.dims());
  const auto is_true = [&](Dim a, Dim b) { return !is_false(a, b, inferred); };
  if (std::ranges::equal(stated.dims(), inferred.dims(), is_true)) {
    return Type::tensor(dtype, stated.dims());
  }
  const Type writable = without_other_names(inferred, model_.input_dims);
  std::vector<Dim> dims(writable.dims().begin(), writable.dims().end());
  for (std::size_t i = 0; i < dims.size() && have_same_rank(stated, inferred); ++i) {
    if (is_true(stated.dims()[i], inferred.dims()[i])) dims[i] = stated.dims()[i];
  }
  return Type::tensor(dtype, dims);
}

Type Claims::confirmed(Type stated, Type inferred, ValueId value) {
  if (stated == inferred) return stated;
  if (are_like_containers(stated, inferred)) {
    return zip_elements(stated, inferred, [this](Type a, Type b) { return confirmed(a, b, {}); });
  }
  if (!have_same_rank(stated, inferred)) return without_shape(stated);
  std::vector<Dim> dims(stated.dims().begin(), stated.dims().end());
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const Dim actual = value ? Extent::of(inferred.dims()[i], value, i).dim() : inferred.dims()[i];
    if (!confirms(dims[i], actual)) dims[i] = {};
  }
  return Type::tensor(stated.dtype(), dims);
}

// A name that the file makes up is true as long as it stands for one size throughout.
bool Claims::confirms(Dim stated, Dim inferred) {
  if (stated == inferred) return true;
  if (!stated.is_named() || inferred.is_unknown() || model_.input_dims.contains(stated.name())) {
    return false;
  }
  const auto [meaning, is_first] = meanings_.try_emplace(stated.name(), inferred);
  if (is_first && is_placeholder(stated.name())) meaning->second = {};
  return meaning->second == inferred;
}

}  // namespace regraft::onnx
