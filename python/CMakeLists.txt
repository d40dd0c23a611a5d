find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# A domain of its own keeps the module apart from JAX's and ONNX's, which also use nanobind.
nanobind_add_module(_core NB_DOMAIN regraft core.cpp)
target_link_libraries(_core PRIVATE regraft)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS _core LIBRARY DESTINATION . COMPONENT python)

# The wheel carries the libraries that a system may lack.
set_target_properties(regraft PROPERTIES INSTALL_RPATH $ORIGIN)
install(
  TARGETS regraft
  RUNTIME_DEPENDENCIES
  PRE_INCLUDE_REGEXES "^lib(fmt|protobuf|yaml-cpp)\\."
  PRE_EXCLUDE_REGEXES "."
  LIBRARY COMPONENT python NAMELINK_SKIP)
