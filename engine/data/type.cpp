#include "regraft/type.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <vector>

#include "engine/support/interner.h"
#include "regraft/hash.h"

namespace regraft {
namespace {

enum class Form : std::uint8_t { Unknown, Unranked, Ranked, Tuple, Container };

struct Description {
  Form form = Form::Unknown;
  bool is_static = false;
  DType dtype = DType::Unknown;
  /// A tensor's layout, or a container's name.
  Symbol tag;
  std::vector<Dim> dims;
  std::vector<Type> elements;
};

constinit Interner<Description> descriptions;
const Description kUnknownType;

const Description& description(Type type) {
  return type.is_unknown() ? kUnknownType : descriptions[type.id() - 1];
}

Type intern(Form form, DType dtype, Symbol tag, std::span<const Dim> dims,
            std::span<const Type> elements) {
  std::size_t hash = mix(mix(static_cast<std::size_t>(form), static_cast<int>(dtype)), tag.id());
  for (const Dim dim : dims) hash = mix(hash, dim.is_static() ? dim.size() : ~dim.size());
  for (const Type element : elements) hash = mix(hash, element.id());
  return Type::from_id(1 + descriptions.intern(
                               hash,
                               [&](const Description& entry) {
                                 return entry.form == form && entry.dtype == dtype &&
                                        entry.tag == tag && std::ranges::equal(entry.dims, dims) &&
                                        std::ranges::equal(entry.elements, elements);
                               },
                               [&] {
                                 const bool is_static = form == Form::Ranked &&
                                                        std::ranges::all_of(dims, &Dim::is_static);
                                 return Description{form,
                                                    is_static,
                                                    dtype,
                                                    tag,
                                                    {dims.begin(), dims.end()},
                                                    {elements.begin(), elements.end()}};
                               }));
}

bool dims_conflict(Dim a, Dim b) {
  const auto is_exact = [](Dim dim) { return dim.is_static() || dim.is_bounded(); };
  return is_exact(a) && is_exact(b) && a != b;
}

template <class T>
std::string bracketed(std::span<const T> items) {
  std::string text;
  for (const T item : items) text += (text.empty() ? "" : ", ") + to_string(item);
  return "[" + text + "]";
}

}  // namespace

Type Type::tensor(DType dtype, std::span<const Dim> dims, Symbol layout) {
  return intern(Form::Ranked, dtype, layout, dims, {});
}

Type Type::tensor(DType dtype, std::span<const std::int64_t> sizes) {
  const boost::container::small_vector<Dim, 8> dims(sizes.begin(), sizes.end());
  return tensor(dtype, std::span<const Dim>(dims.data(), dims.size()));
}

Type Type::scalar(DType dtype) { return intern(Form::Ranked, dtype, {}, {}, {}); }
Type Type::unranked(DType dtype) { return intern(Form::Unranked, dtype, {}, {}, {}); }

Type Type::tuple(std::span<const Type> elements) {
  return intern(Form::Tuple, DType::Unknown, {}, {}, elements);
}

Type Type::container(Symbol name, std::span<const Type> elements) {
  return intern(Form::Container, DType::Unknown, name, {}, elements);
}

bool Type::is_tensor() const { return has_rank() || description(*this).form == Form::Unranked; }
bool Type::is_tuple() const { return description(*this).form == Form::Tuple; }
bool Type::has_rank() const { return description(*this).form == Form::Ranked; }
bool Type::is_static() const { return description(*this).is_static; }
Symbol Type::container_name() const { return is_tensor() ? Symbol() : description(*this).tag; }
Symbol Type::layout() const { return is_tensor() ? description(*this).tag : Symbol(); }
DType Type::dtype() const { return description(*this).dtype; }
std::span<const Dim> Type::dims() const { return description(*this).dims; }
std::span<const Type> Type::elements() const { return description(*this).elements; }

bool provably_different(Type a, Type b) {
  if (a == b || a.is_unknown() || b.is_unknown()) return false;
  if (a.is_tensor() != b.is_tensor()) return true;
  if (!a.is_tensor()) {
    return a.container_name() != b.container_name() ||
           !std::ranges::equal(a.elements(), b.elements(),
                               [](Type x, Type y) { return !provably_different(x, y); });
  }
  if (a.dtype() != b.dtype() && a.dtype() != DType::Unknown && b.dtype() != DType::Unknown) {
    return true;
  }
  if (!a.has_rank() || !b.has_rank()) return false;
  return a.layout() != b.layout() ||
         !std::ranges::equal(a.dims(), b.dims(), [](Dim x, Dim y) { return !dims_conflict(x, y); });
}

std::string to_string(Dim dim) {
  if (dim.is_static()) return std::to_string(dim.size());
  if (dim.is_bounded()) return "<=" + std::to_string(dim.size());
  if (dim.is_named()) return '"' + std::string(dim.name().str()) + '"';
  return "None";
}

std::string to_string(Type type) {
  if (type.is_unknown()) return "unknown";
  if (type.is_tuple()) return "tuple(" + bracketed(type.elements()) + ")";
  if (!type.is_tensor()) {
    return std::string(type.container_name().str()) + "(" + bracketed(type.elements()) + ")";
  }
  return std::string(to_string(type.dtype())) +
         (type.has_rank() ? bracketed(type.dims()) : "[...]") + std::string(type.layout().str());
}

}  // namespace regraft
