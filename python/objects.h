// Between what rules compute with and Python's objects.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string_view>
#include <utility>

#include "regraft/plugin.h"

namespace regraft::python {

namespace nb = nanobind;

/// A graph's names and strings need not be UTF-8. The handler is one of Python's codecs'.
nb::object to_str(std::string_view text, const char* handler = "backslashreplace");

/// Of plain data, which names nothing in a graph.
nb::object to_object(const Datum& datum);

/// The call of a builtin that is written in Python. It is what nodes are read through, and ends
/// with the call, since the graph may change afterwards.
class Call : public std::enable_shared_from_this<Call> {
 public:
  explicit Call(const detail::Caller& caller) : caller_(&caller) {}
  void end() { caller_ = nullptr; }

  nb::object wrap(const Datum& datum);
  Datum unwrap(nb::handle object, std::size_t depth = 0);
  /// What a shipped builtin, such as `inputs`, gives for a datum.
  nb::object ask(std::string_view builtin, const Datum& datum);
  /// The numbers of a value's node and of its output. A node stands for its output 0.
  std::pair<std::size_t, std::size_t> identify(const Datum& datum) const;

 private:
  const detail::Caller& caller() const;
  nb::object wrap_tensor(const Tensor& tensor);

  const detail::Caller* caller_;
};

/// A datum that Python holds without looking into it.
struct Handle {
  Datum datum;
  std::shared_ptr<Call> call;
};

}  // namespace regraft::python
