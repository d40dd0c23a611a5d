// The interface through which every builtin, shipped or loaded with --plugin, is registered.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "regraft/detail/binding.h"
#include "regraft/rewriter.h"

namespace regraft {

/// Changes whenever a compiled plugin would no longer fit.
inline constexpr int kPluginInterfaceVersion = 2;

/// The builtins that rules can call.
///
/// A signature is a name and its arguments' names, as in "sorted(xs, reverse)"; a leading dot
/// makes a method of the first argument. The callable's parameter types check and convert them:
///
///   Datum, bool, std::int64_t, double, std::string, List, Attributes, Tensor, DType, Type,
///   ValueId, NodeId, UseId, RegionId, std::vector<T>, std::optional<T> (None, or left out) and a
///   final `Rest`.
///
/// An unknown argument makes the result unknown without a call, unless its type is `Datum`. These
/// parameters are supplied by the engine and are not named in the signature:
///
///   const Graph&, Session&, Context&, Rewriter& (actions), Pass& (passes), Cached<Analysis>.
///
/// The result is anything that converts to a `Datum`, or a vector or optional of that.
class Registry {
 public:
  /// For use in expressions. It edits nothing, but may build nodes.
  template <class Callable>
  void function(std::string_view signature, std::string_view description, Callable callable) {
    add(signature, description, detail::bind(detail::Role::Function, std::move(callable)));
  }

  /// For use in a `do` clause. Its edits commit with the rule's.
  template <class Callable>
  void action(std::string_view signature, std::string_view description, Callable callable) {
    add(signature, description, detail::bind(detail::Role::Action, std::move(callable)));
  }

  /// For use in a `pass` declaration.
  template <class Callable>
  void pass(std::string_view signature, std::string_view description, Callable callable) {
    add(signature, description, detail::bind(detail::Role::Pass, std::move(callable)));
  }

  /// For `regraft analyze NAME`, which prints the result as JSON.
  template <class Callable>
  void analysis(std::string_view name, std::string_view description, Callable callable) {
    add(name, description, detail::bind(detail::Role::Analysis, std::move(callable)));
  }

  /// For a binding to another language, which knows a builtin's parameters only as it runs.
  void add(std::string_view signature, std::string_view description, detail::Builtin builtin);

  /// Null if there is none.
  const detail::Builtin* find(std::string_view name) const;
  const std::deque<detail::Builtin>& all() const { return builtins_; }

 private:
  std::deque<detail::Builtin> builtins_;
};

}  // namespace regraft

/// Opens a plugin's entry point: `REGRAFT_PLUGIN(registry) { registry.function(...); }`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a parameter.
#define REGRAFT_PLUGIN(registry)                                             \
  extern "C" [[gnu::visibility("default")]] int regraft_plugin_interface() { \
    return ::regraft::kPluginInterfaceVersion;                               \
  }                                                                          \
  extern "C" [[gnu::visibility("default")]] void regraft_plugin_register(    \
      ::regraft::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
