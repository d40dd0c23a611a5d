#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "regraft/ids.h"
#include "regraft/symbol.h"
#include "regraft/tensor.h"
#include "regraft/type.h"

namespace regraft {

class Datum;
class Dict;
class LazyList;
struct Attribute;
struct FunctionRef;
using List = std::vector<Datum>;
/// Named data, in order. Each name stands once.
using Attributes = std::vector<Attribute>;
/// How an attribute was written in the file that a graph came from.
using SpellingId = Id<struct SpellingTag>;

/// Whatever an expression can give or an attribute can hold. Immutable and cheap to copy.
class Datum {
 public:
  enum class Kind : std::uint8_t {
    // clang-format off
    None, Unknown, Bool, Int, Float, String, List, Dict,
    DType, Type, Dim, Tensor, Function,
    Value, Node, Use, Control, Region,
    Map,  ///< A dict with a key that is not a string. See <regraft/dict.h>.
    // clang-format on
  };

  /// `None`.
  Datum() = default;
  /// What is computed from an unknown rank, dim or type.
  static Datum unknown() { return {Kind::Unknown, 0}; }
  /// A number stored in 32 bits, which equals any number that rounds to it.
  static Datum single(float number) {
    Datum datum(static_cast<double>(number));
    datum.single_ = true;
    return datum;
  }

  // Conversions are implicit so that builtins can return plain values.
  // NOLINTBEGIN(google-explicit-constructor)
  template <std::integral Integer>
  Datum(Integer number)
      : Datum(std::same_as<Integer, bool> ? Kind::Bool : Kind::Int,
              static_cast<std::int64_t>(number)) {}
  Datum(double number) : Datum(Kind::Float, std::bit_cast<std::int64_t>(number)) {}
  Datum(std::string text);
  Datum(std::string_view text) : Datum(std::string(text)) {}
  Datum(const char* text) : Datum(std::string(text)) {}
  Datum(List elements);
  Datum(Attributes entries);
  /// Of `Kind::Dict` if all its keys are strings, and else of `Kind::Map`.
  Datum(Dict entries);
  Datum(FunctionRef function);
  Datum(Tensor tensor);
  /// An unknown element type, type or dim gives `unknown()`, and a static dim its size.
  Datum(DType dtype);
  Datum(Type type);
  Datum(Dim dim);
  /// An absent id gives `None`.
  Datum(ValueId value) : Datum(value ? Kind::Value : Kind::None, value.index()) {}
  Datum(NodeId node) : Datum(node ? Kind::Node : Kind::None, node.index()) {}
  Datum(UseId use) : Datum(use ? Kind::Use : Kind::None, use.index()) {}
  Datum(ControlId edge) : Datum(edge ? Kind::Control : Kind::None, edge.index()) {}
  Datum(RegionId region) : Datum(region ? Kind::Region : Kind::None, region.index()) {}
  // NOLINTEND(google-explicit-constructor)

  /// A list that is made only when `as_list` is called. See <regraft/edge_lists.h>.
  static Datum lazy(std::shared_ptr<const LazyList> list);

  /// A list of anything that converts to a datum.
  template <class Range>
  static Datum list_of(const Range& range) {
    List elements;
    for (const auto& element : range) elements.emplace_back(element);
    return elements;
  }

  Kind kind() const { return kind_; }
  bool is(Kind kind) const { return kind_ == kind; }
  bool is_none() const { return is(Kind::None); }
  bool is_unknown() const { return is(Kind::Unknown); }
  /// A bool, an int or a float.
  bool is_number() const { return is(Kind::Bool) || is(Kind::Int) || is(Kind::Float); }
  bool is_single() const { return single_; }
  bool is_lazy() const { return lazy_; }
  /// Only if `is_lazy`.
  const LazyList& as_lazy() const { return object<LazyList>(Kind::List); }

  // Each accessor throws `Error` ("expected a list, found an int") for any other kind. As in
  // Python, a bool is an int and an int is a float.
  bool as_bool() const { return payload(Kind::Bool) != 0; }
  std::int64_t as_int() const { return is(Kind::Bool) ? payload_ : payload(Kind::Int); }
  double as_float() const {
    if (is(Kind::Int) || is(Kind::Bool)) return static_cast<double>(payload_);
    return std::bit_cast<double>(payload(Kind::Float));
  }
  const std::string& as_string() const { return object<std::string>(Kind::String); }
  const List& as_list() const { return lazy_ ? made_list() : object<List>(Kind::List); }
  /// These two leave a lazy list unmade. The index must be in range.
  std::size_t list_size() const { return lazy_ ? lazy_size() : as_list().size(); }
  Datum list_at(std::size_t index) const;
  const Attributes& as_dict() const { return object<Attributes>(Kind::Dict); }
  const Dict& as_map() const { return object<Dict>(Kind::Map); }
  const FunctionRef& as_function() const { return object<FunctionRef>(Kind::Function); }
  Tensor as_tensor() const;
  /// These three also take `unknown()`. `as_dim` takes a size, a name and `None` too.
  DType as_dtype() const;
  Type as_type() const;
  Dim as_dim() const;
  ValueId as_value() const { return id<ValueId>(Kind::Value); }
  NodeId as_node() const { return id<NodeId>(Kind::Node); }
  UseId as_use() const { return id<UseId>(Kind::Use); }
  ControlId as_control() const { return id<ControlId>(Kind::Control); }
  RegionId as_region() const { return id<RegionId>(Kind::Region); }
  /// A list of ints.
  std::vector<std::int64_t> as_ints() const;

  /// An attribute read from a file carries its spelling, so that a copy is written the same way.
  SpellingId spelling() const { return spelling_; }
  Datum spelled(SpellingId spelling) && {
    spelling_ = spelling;
    return std::move(*this);
  }

  /// Identity of structure: the same kind and the same bits, whatever the spelling. The rule
  /// language's `==` is looser (1 == 1.0) and can be unknown.
  friend bool operator==(const Datum& a, const Datum& b);
  /// Agrees with `==`. It reads no tensor's elements.
  std::size_t hash() const;

 private:
  Datum(Kind kind, std::int64_t payload) : kind_(kind), payload_(payload) {}
  [[noreturn]] void refuse(Kind wanted) const;
  void nest(const Datum& part);
  const List& made_list() const;
  std::size_t lazy_size() const;

  std::int64_t payload(Kind wanted) const {
    if (kind_ != wanted) refuse(wanted);
    return payload_;
  }
  template <class IdType>
  IdType id(Kind wanted) const {
    return IdType(static_cast<std::size_t>(payload(wanted)));
  }
  template <class Object>
  const Object& object(Kind wanted) const {
    if (kind_ != wanted) refuse(wanted);
    return *static_cast<const Object*>(object_.get());
  }

  Kind kind_ = Kind::None;
  bool single_ = false;
  bool lazy_ = false;
  SpellingId spelling_;
  std::int64_t payload_ = 0;
  std::shared_ptr<const void> object_;
};

struct Attribute {
  Symbol name;
  Datum value;

  friend bool operator==(const Attribute&, const Attribute&) = default;
};

/// A function named by an attribute, with the attributes that instantiate it.
struct FunctionRef {
  std::string name;
  Attributes attributes;
};

/// Null if there is no such entry.
inline const Datum* find(const Attributes& attributes, Symbol name) {
  for (const Attribute& attribute : attributes) {
    if (attribute.name == name) return &attribute.value;
  }
  return nullptr;
}

/// Replaces the entry of that name, or appends one.
void assign(Attributes& attributes, Symbol name, Datum value);

/// For messages, with its article: "an int".
std::string_view describe(Datum::Kind kind);

}  // namespace regraft
