// The native half of the Python package. regraft/_api.py gives it its public form.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <regraft/regraft.h>

#include <cfenv>

#include "python/host.h"
#include "python/objects.h"

namespace regraft::python {
namespace {

using Strings = std::vector<std::string>;
using WithoutLock = nb::call_guard<nb::gil_scoped_release>;

template <class Work>
auto without_lock(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

template <class Value>
using Pairs = std::vector<std::pair<std::string, Value>>;
/// A size, which is negative if it is unknown, or a name.
using PlainDim = std::variant<std::int64_t, std::string>;
/// In the order of `InterfaceEdits`.
using PlainEdits = std::tuple<Pairs<std::int64_t>, Pairs<std::vector<PlainDim>>, Strings, Strings,
                              Pairs<std::string>>;

InterfaceEdits to_edits(const PlainEdits& plain) {
  const auto& [sizes, shapes, inputs, outputs, renames] = plain;
  InterfaceEdits edits{sizes, {}, inputs, outputs, renames};
  for (const auto& [input, shape] : shapes) {
    std::vector<Dim>& dims = edits.shapes.emplace_back(input, std::vector<Dim>()).second;
    for (const PlainDim& dim : shape) {
      const auto* const name = std::get_if<std::string>(&dim);
      dims.push_back(name != nullptr ? Dim::named(Symbol(*name)) : std::get<std::int64_t>(dim));
    }
  }
  return edits;
}

Model read_model(const std::filesystem::path& path, std::string format, Strings keep,
                 const PlainEdits& edits) {
  return Model::read(path, {std::move(format), std::move(keep), to_edits(edits)});
}

Model parse_model(const nb::bytes& data, std::string format, Strings keep,
                  const PlainEdits& edits) {
  std::string bytes(data.c_str(), data.size());
  return without_lock([&] {
    return Model::from_bytes(std::move(bytes),
                             {std::move(format), std::move(keep), to_edits(edits)});
  });
}

/// Lets Ctrl-C end a long run.
void check_signals(std::size_t /*applications*/) {
  const nb::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

nb::tuple apply(Model& model, const Rules& rules) {
  const Report report = without_lock([&] { return model.apply(rules, {{}, check_signals}); });
  nb::list counts;
  for (const Report::Count& count : report.rules) {
    counts.append(nb::make_tuple(to_str(count.rule), count.applied, count.skipped));
  }
  return nb::make_tuple(report.nodes_before, report.nodes_after, counts,
                        to_object(Datum::list_of(report.warnings)));
}

nb::list find_matches(Model& model, const std::string& pattern, const std::string& where) {
  nb::list matches;
  for (const Match& match : without_lock([&] { return model.find(pattern, where); })) {
    matches.append(nb::make_tuple(to_str(match.root), to_object(match.bindings)));
  }
  return matches;
}

void write_model(const Model& model, const std::filesystem::path& path) { model.write(path); }

nb::bytes to_bytes(const Model& model) {
  const std::string bytes = without_lock([&] { return model.to_bytes(); });
  return nb::bytes(bytes.data(), bytes.size());
}

/// The default handling of floats, in this thread and for a `with` block.
class DefaultFloats {
 public:
  void enter() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  void exit(const nb::args& /*exception*/) const { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

void translate(const std::exception_ptr& exception, void* error_type) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    PyErr_SetObject(static_cast<PyObject*>(error_type), to_str(error.what()).ptr());
  }
}

void define(nb::module_& module) {
  nb::object error_type = nb::module_::import_("regraft._errors").attr("Error");
  nb::register_exception_translator(translate, error_type.release().ptr());

  define_host(module);
  module.def("load_plugin", load_plugin, WithoutLock());
  nb::class_<DefaultFloats>(module, "DefaultFloats")
      .def(nb::init<>())
      .def("__enter__", &DefaultFloats::enter)
      .def("__exit__", &DefaultFloats::exit);
  nb::class_<Rules>(module, "Rules")
      .def(nb::init<>())
      .def("without", &Rules::without, WithoutLock())
      .def_static("load", Rules::load, WithoutLock())
      .def_static("parse", Rules::parse, WithoutLock());
  nb::class_<Model>(module, "Model")
      .def_static("read", read_model, WithoutLock())
      .def_static("from_bytes", parse_model)
      .def("apply", apply)
      .def("find", find_matches)
      .def("write", write_model, WithoutLock())
      .def("to_bytes", to_bytes);
}

}  // namespace
}  // namespace regraft::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's macro declares the parameter.
NB_MODULE(_core, module) { regraft::python::define(module); }
