#pragma once

#include <set>
#include <string>
#include <utility>

namespace regraft::detail {

/// While it lives, gathers what this thread's rules assume, so that `refute` can keep to that.
class AssumptionLog {
 public:
  AssumptionLog() : outer_(std::exchange(current(), this)) {}
  AssumptionLog(const AssumptionLog&) = delete;
  AssumptionLog& operator=(const AssumptionLog&) = delete;
  ~AssumptionLog() { current() = outer_; }

  static void note_finite(std::string value_name) {
    if (current() != nullptr) current()->finite_.insert(std::move(value_name));
  }

  /// The names of the values that were given to `assume_finite`.
  const std::set<std::string>& finite() const { return finite_; }

 private:
  static AssumptionLog*& current() {
    thread_local AssumptionLog* log = nullptr;
    return log;
  }

  AssumptionLog* outer_;
  std::set<std::string> finite_;
};

}  // namespace regraft::detail
