# What all of Regraft's own code is compiled with.
add_library(regraft_internal INTERFACE)
target_compile_features(regraft_internal INTERFACE cxx_std_20)
target_include_directories(regraft_internal INTERFACE ${PROJECT_SOURCE_DIR}
                                                      ${PROJECT_SOURCE_DIR}/engine/include
                                                      ${PROJECT_SOURCE_DIR}/api/include)
target_compile_options(
  regraft_internal
  INTERFACE -Wall -Wextra -Wpedantic -Wnon-virtual-dtor
            # Designated initializers leave members to their defaults on purpose.
            -Wno-missing-field-initializers
            # GCC 12 wrongly reports overlapping copies and uninitialised reads in libstdc++.
            $<$<CXX_COMPILER_ID:GNU>:-Wshadow=local -Wno-restrict -Wno-maybe-uninitialized>)
target_link_libraries(regraft_internal INTERFACE Boost::headers fmt::fmt)
# <fmt/core.h> is the light header that has fmt::format, but from fmt 12 on only when asked.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(regraft_internal INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()

# regraft_sources(TARGET SOURCE...): with REGRAFT_UNITY, each folder is compiled as one unit.
function(regraft_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${REGRAFT_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# regraft_component(NAME [LIBRARIES ...] SOURCES ...): compiles the sources into the library.
function(regraft_component name)
  cmake_parse_arguments(PARSE_ARGV 1 component "" "" "LIBRARIES;SOURCES")
  add_library(regraft_${name} OBJECT)
  regraft_sources(regraft_${name} ${component_SOURCES})
  set_target_properties(regraft_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                   VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(regraft_${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(regraft_${name} PRIVATE regraft_internal ${component_LIBRARIES})
  target_link_libraries(regraft PRIVATE $<BUILD_INTERFACE:regraft_${name}>)
endfunction()
