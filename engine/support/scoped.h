#pragma once

#include <utility>

namespace regraft {

/// Gives a variable another value until the end of the scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, value)) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = saved_; }

 private:
  T& variable_;
  T saved_;
};

}  // namespace regraft
