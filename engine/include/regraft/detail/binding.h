// Turns a typed C++ callable into a builtin that takes and gives `Datum`s.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "regraft/rewriter.h"

namespace regraft {

/// As a builtin's last parameter, all the remaining arguments.
struct Rest {
  std::span<const Datum> arguments;
};

/// As a builtin's parameter, `session.analysis<Analysis>()`. Declaring it this way lets `once`
/// compute the analysis before its first edit.
template <class Analysis>
class Cached {
 public:
  explicit Cached(const Analysis& analysis) : analysis_(&analysis) {}
  const Analysis& operator*() const { return *analysis_; }
  const Analysis* operator->() const { return analysis_; }

 private:
  const Analysis* analysis_;
};

namespace detail {

enum class Role { Function, Action, Pass, Analysis };

struct Parameter {
  std::string name;
  /// Absent if any kind will do.
  std::optional<Datum::Kind> kind;
  bool optional = false;
  bool rest = false;
};

/// The caller of a builtin, as each of the interfaces that it can stand for; the others are null.
struct Caller {
  Session* session = nullptr;
  Rewriter* rewriter = nullptr;
  Pass* pass = nullptr;
};

struct Builtin {
  Role role = Role::Function;
  std::string name;
  std::string signature;
  std::string description;
  std::vector<Parameter> parameters;
  std::vector<AnalysisKey> analyses;
  /// Whether it needs more than its arguments, and so cannot be called while rules load.
  bool reads_graph = false;
  bool edits_graph = false;
  std::function<Datum(const Caller&, std::span<const Datum>)> call;
};

// Each throws `Error` if this caller cannot stand for that interface.
Session& session_of(const Caller& caller);
Rewriter& rewriter_of(const Caller& caller);
Pass& pass_of(const Caller& caller);

// The conversions that rules get for free: a node is its output 0, a value is its producer, either
// has a type, and a number or a constant value is a tensor.
ValueId to_value(const Caller& caller, const Datum& datum);
NodeId to_node(const Caller& caller, const Datum& datum);
Type to_type(const Caller& caller, const Datum& datum);
Tensor to_tensor(const Caller& caller, const Datum& datum);

template <class T>
inline constexpr bool kIsVector = false;
template <class T>
inline constexpr bool kIsVector<std::vector<T>> =
    !std::is_same_v<T, Datum> && !std::is_same_v<T, Attribute>;
template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;
template <class T>
inline constexpr bool kIsCached = false;
template <class T>
inline constexpr bool kIsCached<Cached<T>> = true;
template <class T>
inline constexpr bool kIsSupplied =
    kIsCached<T> || std::is_same_v<T, Graph> || std::is_base_of_v<Session, T>;

/// How an argument becomes a `T`: `kKind` is what it should be, and `from` converts it.
template <class T>
struct Argument;

#define REGRAFT_ARGUMENT(T, kind, conversion)                                               \
  template <>                                                                               \
  struct Argument<T> {                                                                      \
    static constexpr std::optional<Datum::Kind> kKind = kind;                               \
    static decltype(auto) from([[maybe_unused]] const Caller& caller, const Datum& datum) { \
      return (conversion);                                                                  \
    }                                                                                       \
  }
REGRAFT_ARGUMENT(Datum, std::nullopt, datum);
REGRAFT_ARGUMENT(bool, Datum::Kind::Bool, datum.as_bool());
REGRAFT_ARGUMENT(std::int64_t, Datum::Kind::Int, datum.as_int());
REGRAFT_ARGUMENT(double, Datum::Kind::Float, datum.as_float());
REGRAFT_ARGUMENT(std::string, Datum::Kind::String, datum.as_string());
REGRAFT_ARGUMENT(List, Datum::Kind::List, datum.as_list());
REGRAFT_ARGUMENT(Attributes, Datum::Kind::Dict, datum.as_dict());
REGRAFT_ARGUMENT(DType, Datum::Kind::DType, datum.as_dtype());
REGRAFT_ARGUMENT(UseId, Datum::Kind::Use, datum.as_use());
REGRAFT_ARGUMENT(RegionId, Datum::Kind::Region, datum.as_region());
REGRAFT_ARGUMENT(Tensor, Datum::Kind::Tensor, to_tensor(caller, datum));
REGRAFT_ARGUMENT(Type, Datum::Kind::Type, to_type(caller, datum));
REGRAFT_ARGUMENT(ValueId, Datum::Kind::Value, to_value(caller, datum));
REGRAFT_ARGUMENT(NodeId, Datum::Kind::Node, to_node(caller, datum));
#undef REGRAFT_ARGUMENT

template <class T>
requires kIsVector<std::vector<T>>
struct Argument<std::vector<T>> {
  static constexpr std::optional<Datum::Kind> kKind = Datum::Kind::List;
  static std::vector<T> from(const Caller& caller, const Datum& datum) {
    std::vector<T> elements;
    for (const Datum& element : datum.as_list()) {
      elements.push_back(Argument<T>::from(caller, element));
    }
    return elements;
  }
};

template <class T>
struct Argument<std::optional<T>> {
  static constexpr std::optional<Datum::Kind> kKind = Argument<T>::kKind;
  static std::optional<T> from(const Caller& caller, const Datum& datum) {
    if (datum.is_none()) return std::nullopt;
    return Argument<T>::from(caller, datum);
  }
};

/// Whether `datum` is, or holds, an unknown that a `kind` cannot represent.
bool blocks_call(const Datum& datum, std::optional<Datum::Kind> kind);

template <class T>
bool blocks(const Datum& datum) {
  if constexpr (kIsOptional<T>) {
    return blocks<typename T::value_type>(datum);
  } else if constexpr (kIsVector<T>) {
    if (!datum.is(Datum::Kind::List)) return datum.is_unknown();
    bool any = false;
    for (const Datum& element : datum.as_list()) any |= blocks<typename T::value_type>(element);
    return any;
  } else {
    return blocks_call(datum, Argument<T>::kKind);
  }
}

template <class T>
bool blocked(std::span<const Datum> arguments, std::size_t position) {
  if constexpr (kIsSupplied<T> || std::is_same_v<T, Rest>) {
    return false;
  } else {
    return position < arguments.size() && blocks<T>(arguments[position]);
  }
}

template <class Analysis>
Analysis analysis_in(Cached<Analysis>);

template <class T>
decltype(auto) fetch(const Caller& caller, std::span<const Datum> arguments, std::size_t position) {
  if constexpr (std::is_same_v<T, Graph>) {
    return session_of(caller).graph();
  } else if constexpr (std::is_same_v<T, Session>) {
    return session_of(caller);
  } else if constexpr (std::is_same_v<T, Pass>) {
    return pass_of(caller);
  } else if constexpr (std::is_base_of_v<Context, T>) {
    return rewriter_of(caller);
  } else if constexpr (kIsCached<T>) {
    return T(session_of(caller).analysis<decltype(analysis_in(std::declval<T>()))>());
  } else if constexpr (std::is_same_v<T, Rest>) {
    return Rest{position < arguments.size() ? arguments.subspan(position) : arguments.first(0)};
  } else if constexpr (kIsOptional<T>) {
    return position < arguments.size() ? Argument<T>::from(caller, arguments[position]) : T();
  } else {
    return Argument<T>::from(caller, arguments[position]);
  }
}

template <class T>
void declare(Builtin& builtin) {
  if constexpr (kIsSupplied<T>) {
    builtin.reads_graph = true;
    builtin.edits_graph |= std::is_same_v<T, Rewriter>;
    if constexpr (kIsCached<T>) {
      builtin.analyses.push_back(analysis_key<decltype(analysis_in(std::declval<T>()))>());
    }
  } else if constexpr (std::is_same_v<T, Rest>) {
    builtin.parameters.push_back({.optional = true, .rest = true});
  } else {
    builtin.parameters.push_back({.kind = Argument<T>::kKind, .optional = kIsOptional<T>});
  }
}

template <class T>
Datum to_datum(T result) {
  if constexpr (kIsOptional<T>) {
    return result ? to_datum(std::move(*result)) : Datum();
  } else if constexpr (kIsVector<T>) {
    List elements;
    elements.reserve(result.size());
    for (typename T::value_type element : result) elements.push_back(to_datum(std::move(element)));
    return elements;
  } else {
    return Datum(std::move(result));
  }
}

template <class Result, class... Parameters>
struct Binder {
  /// The argument that parameter `index` takes: supplied parameters take none.
  static constexpr std::size_t position(std::size_t index) {
    std::size_t seen = 0;
    std::size_t taken = 0;
    ((taken += seen++ < index && !kIsSupplied<Parameters> ? 1 : 0), ...);
    return taken;
  }

  template <class Callable, std::size_t... Index>
  static Datum call(const Callable& callable, [[maybe_unused]] const Caller& caller,
                    [[maybe_unused]] std::span<const Datum> arguments,
                    std::index_sequence<Index...> /*indices*/) {
    if ((blocked<Parameters>(arguments, position(Index)) || ...)) return Datum::unknown();
    if constexpr (std::is_void_v<Result>) {
      callable(fetch<Parameters>(caller, arguments, position(Index))...);
      return {};
    } else {
      return to_datum(callable(fetch<Parameters>(caller, arguments, position(Index))...));
    }
  }

  template <class Callable>
  static Builtin bind(Role role, Callable callable) {
    Builtin builtin{.role = role};
    (declare<Parameters>(builtin), ...);
    builtin.call = [callable = std::move(callable)](const Caller& caller,
                                                    std::span<const Datum> arguments) {
      return call(callable, caller, arguments, std::index_sequence_for<Parameters...>());
    };
    return builtin;
  }
};

template <class Result, class... Parameters>
Binder<Result, std::remove_cvref_t<Parameters>...> binder_for(std::function<Result(Parameters...)>);

template <class Callable>
Builtin bind(Role role, Callable callable) {
  return decltype(binder_for(std::function(callable)))::bind(role, std::move(callable));
}

}  // namespace detail
}  // namespace regraft
