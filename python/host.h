// Python as the library's host: builtins that are written in it, jaxlib's conversions, and commands
// that need either.
#pragma once

#include <nanobind/nanobind.h>

namespace regraft::python {

void define_host(nanobind::module_& module);

}  // namespace regraft::python
