#include "python/host.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "api/host.h"
#include "cli/run.h"
#include "python/objects.h"

namespace regraft::python {
namespace {

/// Runs Python code from any thread. `regraft.Error` becomes the library's own.
template <class Work>
auto in_python(const Work& work) {
  const nb::gil_scoped_acquire lock;
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(nb::module_::import_("regraft._errors").attr("Error"))) throw;
    const auto message =
        nb::cast<nb::bytes>(nb::str(error.value()).attr("encode")("utf-8", "backslashreplace"));
    throw Error(std::string(message.c_str(), message.size()));
  }
}

template <class... Views>
std::string convert(const char* direction, std::string_view format, Views... data) {
  return in_python([&] {
    const nb::object function = nb::module_::import_("regraft._xla_forms").attr(direction);
    const auto result =
        nb::cast<nb::bytes>(function(to_str(format), nb::bytes(data.data(), data.size())...));
    return std::string(result.c_str(), result.size());
  });
}

class PythonHost : public api::Host {
 public:
  void run_script(const std::filesystem::path& script) const override {
    in_python([&] { nb::module_::import_("regraft._functions").attr("run_script")(script); });
  }
  std::string to_text(std::string_view format, std::string_view bytes) const override {
    return convert("to_text", format, bytes);
  }
  std::string from_text(std::string_view format, std::string_view text,
                        std::string_view original) const override {
    return convert("from_text", format, text, original);
  }
};

Datum call_function(nb::handle function, const detail::Caller& caller,
                    std::span<const Datum> arguments) {
  if (std::ranges::any_of(arguments, &Datum::is_unknown)) return Datum::unknown();
  return in_python([&] {
    const auto call = std::make_shared<Call>(caller);
    const std::unique_ptr<Call, void (*)(Call*)> ending(call.get(), [](Call* it) { it->end(); });
    return call->unwrap(function(call->wrap(Datum::list_of(arguments))));
  });
}

/// `function` takes a list of the arguments, of which `required` must be given.
void define_function(std::string signature, std::string description, std::size_t required,
                     std::size_t optional, bool takes_rest, nb::object function, bool may_replace) {
  detail::Builtin builtin{.signature = std::move(signature),
                          .description = std::move(description),
                          .reads_graph = true};
  builtin.parameters.resize(required);
  builtin.parameters.resize(required + optional, {.optional = true});
  if (takes_rest) builtin.parameters.push_back({.optional = true, .rest = true});
  // Loaded rules may call it for as long as the process lasts.
  builtin.call = [kept = function.release()](const detail::Caller& caller,
                                             std::span<const Datum> arguments) {
    return call_function(kept, caller, arguments);
  };
  api::define_builtin(builtin, may_replace);
}

int run_command(const std::vector<nb::bytes>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const nb::bytes& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const nb::gil_scoped_release release;
  return cli::run(static_cast<int>(arguments.size() - 1), arguments.data());
}

}  // namespace

void define_host(nb::module_& module) {
  static const PythonHost kHost;
  api::set_host(kHost);
  // Builtins are never freed, nor is whatever they refer to.
  nb::set_leak_warnings(false);
  module.def("define_function", define_function);
  module.def("run_command", run_command);
  nb::class_<Handle>(module, "Handle")
      .def("ask", [](const Handle& it,
                     const std::string& builtin) { return it.call->ask(builtin, it.datum); })
      .def("identify", [](const Handle& it) { return it.call->identify(it.datum); });
}

}  // namespace regraft::python
