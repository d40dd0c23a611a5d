find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

# A domain of its own keeps the module apart from JAX's and ONNX's, which also use nanobind.
nanobind_add_module(_core STABLE_ABI NB_DOMAIN regraft core.cpp host.cpp objects.cpp)
target_link_libraries(_core PRIVATE regraft regraft_commands regraft_internal)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS _core LIBRARY DESTINATION . COMPONENT python)

# The wheel carries the libraries that a system may lack.
set_target_properties(regraft regraft_text_codec PROPERTIES INSTALL_RPATH $ORIGIN)
# As RPATH, which LD_LIBRARY_PATH cannot override.
foreach(target _core regraft regraft_cli regraft_text_codec)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()
install(
  TARGETS regraft regraft_text_codec
  RUNTIME_DEPENDENCIES
  PRE_INCLUDE_REGEXES "^lib(fmt|protobuf|yaml-cpp)\\."
  PRE_EXCLUDE_REGEXES "."
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT python NAMELINK_SKIP)

# Their notices go with them, and those of the libraries that are compiled in.
function(install_notice library)
  file(GLOB notices ${ARGN})
  if(NOT notices)
    message(WARNING "The wheel will lack the notice of ${library}; do not hand it on to others")
    return()
  endif()
  list(GET notices -1 notice)
  file(REAL_PATH ${notice} notice)
  install(FILES ${notice} DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ${library}.txt
          COMPONENT python)
endfunction()

install_notice(boost /usr/share/doc/libboost[0-9].*[0-9]-dev/copyright)
install_notice(nlohmann-json /usr/share/doc/nlohmann-json3-dev/copyright)
foreach(library cli11 fmt protobuf protozero yaml-cpp)
  install_notice(${library} /usr/share/doc/lib${library}-dev/copyright)
endforeach()
install_notice(nanobind ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
install_notice(robin-map ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h)  # It starts with it.
