#include "python/objects.h"

#include <fmt/core.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "api/library.h"
#include "regraft/dict.h"
#include "regraft/limits.h"

namespace regraft::python {
namespace {

using Kind = Datum::Kind;

/// Strings that are not UTF-8 come back from a builtin as they went in.
constexpr const char* kLossless = "surrogateescape";

nb::object helper(const char* name) { return nb::module_::import_("regraft._objects").attr(name); }

std::string to_bytes(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(nb::isinstance<nb::str>(object)
                                             ? object.attr("encode")("utf-8", kLossless)
                                             : nb::borrow(object));
  return {bytes.c_str(), bytes.size()};
}

/// From an element type's name, a shape, and the bytes or a list of strings.
Tensor to_tensor(const nb::tuple& parts) {
  const DType dtype = dtype_named(nb::cast<std::string>(parts[0]));
  auto shape = nb::cast<Tensor::Shape>(parts[1]);
  if (dtype != DType::String)
    return Tensor::from_bytes(dtype, std::move(shape), to_bytes(parts[2]));
  std::vector<std::string> strings;
  for (const nb::handle string : parts[2]) strings.push_back(to_bytes(string));
  return Tensor::from_strings(std::move(shape), strings);
}

}  // namespace

nb::object to_str(std::string_view text, const char* handler) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), handler));
}

nb::object to_object(const Datum& datum) {
  switch (datum.kind()) {
    case Kind::Bool: return nb::cast(datum.as_bool());
    case Kind::Int: return nb::cast(datum.as_int());
    case Kind::Float: return nb::cast(datum.as_float());
    case Kind::String: return to_str(datum.as_string());
    case Kind::List: {
      nb::list list;
      for (const Datum& element : datum.as_list()) list.append(to_object(element));
      return list;
    }
    case Kind::Dict: {
      nb::dict dict;
      for (const Attribute& entry : datum.as_dict()) {
        dict[to_str(entry.name.str())] = to_object(entry.value);
      }
      return dict;
    }
    default: return nb::none();
  }
}

const detail::Caller& Call::caller() const {
  if (caller_ == nullptr) throw Error("a node can be used only within the call that was given it");
  return *caller_;
}

nb::object Call::wrap_tensor(const Tensor& tensor) {
  nb::object elements;
  if (tensor.dtype() == DType::String) {
    elements = wrap(Datum::list_of(tensor.strings()));
  } else {
    elements = nb::bytes(tensor.bytes().data(), tensor.bytes().size());
  }
  return helper("to_array")(to_str(to_string(tensor.dtype())), tensor.shape(), elements);
}

nb::object Call::wrap(const Datum& datum) {
  const auto handle = [&] { return nb::cast(Handle{datum, shared_from_this()}); };
  switch (datum.kind()) {
    case Kind::None:
    case Kind::Unknown:
    case Kind::Bool:
    case Kind::Int:
    case Kind::Float: return to_object(datum);
    case Kind::String: return to_str(datum.as_string(), kLossless);
    case Kind::List: {
      nb::list list;
      for (const Datum& element : datum.as_list()) list.append(wrap(element));
      return list;
    }
    case Kind::Dict:
    case Kind::Map: {
      nb::dict dict;
      for (const auto& [key, value] : entries_of(datum))
        dict[helper("as_key")(wrap(key))] = wrap(value);
      return dict;
    }
    case Kind::Tensor: return wrap_tensor(datum.as_tensor());
    case Kind::DType: return helper("DType")(to_str(to_string(datum.as_dtype())));
    case Kind::Dim:
      return datum.as_dim().is_named() ? to_str(datum.as_dim().name().str()) : nb::none();
    case Kind::Node:
    case Kind::Value: return helper("Node")(handle());
    default: return handle();
  }
}

Datum Call::unwrap(nb::handle object, std::size_t depth) {
  if (depth > limits::kNesting) {
    throw Error(fmt::format("its result is nested more than {} deep", limits::kNesting));
  }
  if (object.is_none()) return {};
  if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
  if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
  if (nb::isinstance<nb::int_>(object)) {
    if (std::int64_t number = 0; nb::try_cast(object, number)) return number;
    throw Error("it gave an int that does not fit in 64 bits");
  }
  if (nb::isinstance(object, helper("DType"))) return dtype_named(to_bytes(object));
  if (nb::isinstance<nb::str>(object) || nb::isinstance<nb::bytes>(object)) return to_bytes(object);
  if (nb::isinstance<Handle>(object)) {
    const auto& handle = nb::cast<const Handle&>(object);
    if (handle.call.get() != this) throw Error("it gave something that another call was given");
    return handle.datum;
  }
  if (nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object)) {
    List elements;
    for (const nb::handle element : object) elements.push_back(unwrap(element, depth + 1));
    return elements;
  }
  if (nb::isinstance<nb::dict>(object)) {
    Dict entries;
    for (const auto& [key, value] : nb::borrow<nb::dict>(object)) {
      entries.assign(&detail::session_of(caller()).graph(), unwrap(key, depth + 1),
                     unwrap(value, depth + 1));
    }
    return entries;
  }
  if (const nb::object parts = helper("tensor_parts")(object); !parts.is_none()) {
    return to_tensor(nb::cast<nb::tuple>(parts));
  }
  return unwrap(helper("simplified")(object), depth + 1);
}

nb::object Call::ask(std::string_view builtin, const Datum& datum) {
  return wrap(api::shipped_builtins().find(builtin)->call(caller(), {&datum, 1}));
}

std::pair<std::size_t, std::size_t> Call::identify(const Datum& datum) const {
  const Graph& graph = detail::session_of(caller()).graph();
  if (datum.is(Kind::Node)) return {datum.as_node().index(), 0};
  return {graph.producer(datum.as_value()).index(), graph.position(datum.as_value())};
}

}  // namespace regraft::python
