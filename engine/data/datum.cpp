#include "regraft/datum.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/data/lazy_list.h"
#include "regraft/dict.h"
#include "regraft/error.h"
#include "regraft/hash.h"
#include "regraft/limits.h"

namespace regraft {
namespace {

std::size_t hash_of(const Attributes& attributes) {
  std::size_t hash = 0;
  for (const auto& [name, value] : attributes) hash = mix(mix(hash, name.id()), value.hash());
  return hash;
}

}  // namespace

Datum::Datum(std::string text)
    : kind_(Kind::String), object_(std::make_shared<const std::string>(std::move(text))) {}

// The payload of a list or a dict is its depth, which is bounded because destroying one recurses.
void Datum::nest(const Datum& part) {
  if (!part.is(Kind::List) && !part.is(Kind::Dict) && !part.is(Kind::Map)) return;
  // Whoever keeps a list for long then need not look for lazy ones within it.
  if (part.lazy_) part.made_list();
  payload_ = std::max(payload_, part.payload_ + 1);
  if (std::cmp_greater(payload_, limits::kDepth)) {
    throw Error(fmt::format("lists are nested more than {} deep", limits::kDepth));
  }
}

Datum::Datum(List elements) : Datum(Kind::List, 1) {
  for (const Datum& element : elements) nest(element);
  object_ = std::make_shared<const List>(std::move(elements));
}

Datum Datum::lazy(std::shared_ptr<const LazyList> list) {
  Datum datum(Kind::List, 1);
  datum.lazy_ = true;
  datum.object_ = std::move(list);
  return datum;
}

const List& Datum::made_list() const { return as_lazy().all(); }
std::size_t Datum::lazy_size() const { return as_lazy().size(); }

Datum Datum::list_at(std::size_t index) const {
  return lazy_ ? as_lazy().at(index) : as_list()[index];
}

Datum::Datum(Attributes entries) : Datum(Kind::Dict, 1) {
  for (const Attribute& entry : entries) nest(entry.value);
  object_ = std::make_shared<const Attributes>(std::move(entries));
}

Datum::Datum(Dict entries) : Datum(Kind::Map, 1) {
  const auto is_named = [](const Dict::Entry& entry) { return entry.first.is(Kind::String); };
  if (std::ranges::all_of(entries.entries(), is_named)) {
    Attributes named;
    named.reserve(entries.entries().size());
    for (const auto& [key, value] : entries.entries())
      named.push_back({Symbol(key.as_string()), value});
    *this = Datum(std::move(named));
    return;
  }
  for (const auto& [key, value] : entries.entries()) {
    nest(key);
    nest(value);
  }
  object_ = std::make_shared<const Dict>(std::move(entries));
}

Datum::Datum(FunctionRef function)
    : kind_(Kind::Function), object_(std::make_shared<const FunctionRef>(std::move(function))) {}

Datum::Datum(DType dtype)
    : Datum(dtype == DType::Unknown ? Kind::Unknown : Kind::DType,
            static_cast<std::int64_t>(dtype)) {}

Datum::Datum(Type type) : Datum(type.is_unknown() ? Kind::Unknown : Kind::Type, type.id()) {}

// A dynamic dim's payload is its name's id, or the complement of its bound.
Datum::Datum(Dim dim) : Datum(Kind::Dim, dim.is_bounded() ? ~dim.size() : dim.size()) {
  if (dim.is_static()) kind_ = Kind::Int;
  if (dim.is_unknown()) kind_ = Kind::Unknown;
}

DType Datum::as_dtype() const {
  return is_unknown() ? DType::Unknown : static_cast<DType>(payload(Kind::DType));
}

Type Datum::as_type() const {
  return is_unknown() ? Type() : Type::from_id(static_cast<std::uint32_t>(payload(Kind::Type)));
}

Dim Datum::as_dim() const {
  if (is_unknown() || is_none()) return {};
  if (is(Kind::Int)) return payload_;
  if (is(Kind::String)) return Dim::named(Symbol(as_string()));
  const std::int64_t number = payload(Kind::Dim);
  return number < 0 ? Dim::bounded(~number)
                    : Dim::named(Symbol::from_id(static_cast<std::uint32_t>(number)));
}

std::vector<std::int64_t> Datum::as_ints() const {
  std::vector<std::int64_t> numbers;
  numbers.reserve(as_list().size());
  for (const Datum& element : as_list()) numbers.push_back(element.as_int());
  return numbers;
}

void Datum::refuse(Kind wanted) const {
  throw Error(fmt::format("expected {}, found {}", describe(wanted), describe(kind_)));
}

bool operator==(const Datum& a, const Datum& b) {
  if (a.kind_ != b.kind_) return false;
  if (a.object_ && a.object_ == b.object_) return true;
  switch (a.kind_) {
    case Datum::Kind::None:
    case Datum::Kind::Unknown: return true;
    case Datum::Kind::String: return a.as_string() == b.as_string();
    case Datum::Kind::List: return a.as_list() == b.as_list();
    case Datum::Kind::Dict: return a.as_dict() == b.as_dict();
    case Datum::Kind::Map: return a.as_map().entries() == b.as_map().entries();
    case Datum::Kind::Tensor: return a.as_tensor() == b.as_tensor();
    case Datum::Kind::Function:
      return a.as_function().name == b.as_function().name &&
             a.as_function().attributes == b.as_function().attributes;
    default: return a.payload_ == b.payload_;
  }
}

std::size_t Datum::hash() const {
  auto hash = static_cast<std::size_t>(kind_);
  switch (kind_) {
    case Kind::None:
    case Kind::Unknown: return hash;
    case Kind::String: return std::hash<std::string>()(as_string());
    case Kind::List:
      for (const Datum& element : as_list()) hash = mix(hash, element.hash());
      return hash;
    case Kind::Dict: return hash_of(as_dict());
    case Kind::Map: return mix(hash, as_map().entries().size());
    case Kind::Tensor: return mix(hash, as_tensor().type().id());
    case Kind::Function:
      return mix(std::hash<std::string>()(as_function().name), hash_of(as_function().attributes));
    default: return mix(hash, payload_);
  }
}

void assign(Attributes& attributes, Symbol name, Datum value) {
  for (Attribute& attribute : attributes) {
    if (attribute.name == name) {
      attribute.value = std::move(value);
      return;
    }
  }
  attributes.push_back({name, std::move(value)});
}

std::string_view describe(Datum::Kind kind) {
  static constexpr auto kDescriptions = std::to_array<std::string_view>(
      {"None", "an unknown", "a bool", "an int", "a float", "a string", "a list", "a dict",
       "an element type", "a type", "a dim", "a tensor", "a function", "a value", "a node",
       "a data edge", "a control edge", "a graph", "a dict with a key that is not a string"});
  static_assert(kDescriptions.size() == static_cast<std::size_t>(Datum::Kind::Map) + 1);
  return kDescriptions[static_cast<std::size_t>(kind)];
}

}  // namespace regraft
