#pragma once

#include <type_traits>

namespace regraft {

template <class Signature>
class Callback;

/// Refers to a callable that outlives it. Unlike `std::function`, it never allocates.
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  template <class Callable>
  // NOLINTNEXTLINE(google-explicit-constructor): made from lambdas at the call.
  Callback(const Callable& callable)
      : callable_(&callable), invoke_([](const void* erased, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(erased))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return invoke_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Arguments...);
};

}  // namespace regraft
