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

# regraft_component(NAME [LIBRARIES...]): compiles this folder's sources into the library.
function(regraft_component name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(regraft_${name} OBJECT ${sources})
  set_target_properties(regraft_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                   VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(regraft_${name} PRIVATE -fno-semantic-interposition)
  target_link_libraries(regraft_${name} PRIVATE regraft_internal ${ARGN})
  target_link_libraries(regraft PRIVATE $<BUILD_INTERFACE:regraft_${name}>)
endfunction()
