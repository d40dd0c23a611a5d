cmake_minimum_required(VERSION 3.25)
project(
  regraft
  VERSION 0.1.0
  DESCRIPTION "Declarative rewrites for machine-learning graphs"
  LANGUAGES CXX)

option(REGRAFT_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(REGRAFT_UNITY "Compile each folder as one unit, which is quickest from scratch" ON)
option(REGRAFT_CHECKING "Verify the graph after every application; obey REGRAFT_SHUFFLE" OFF)
option(REGRAFT_BUILD_FUZZERS "Build the fuzzers, which needs the sanitize preset's flags" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Kind of build" FORCE)
endif()

# Preparing takes seconds in a build that is not optimised, and is done again after every link.
set(is_optimised OFF)
if(CMAKE_BUILD_TYPE MATCHES Rel)
  set(is_optimised ON)
endif()
option(REGRAFT_PREPARE_RULES "Lower the shipped rules at build time" ${is_optimised})

find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
# Only its own package knows of the Abseil that newer releases need, and older ones have none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(yaml-cpp REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

include(cmake/Components.cmake)

# One shared library, so that a plugin and its host see the same symbols, types and exceptions.
add_library(regraft SHARED)
add_library(regraft::regraft ALIAS regraft)
target_compile_features(regraft PUBLIC cxx_std_20)
target_include_directories(regraft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>
                                          $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
target_link_options(regraft PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(regraft PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(engine)
add_subdirectory(dsl)
add_subdirectory(ops)
add_subdirectory(builtin)
add_subdirectory(formats)
add_subdirectory(api)
include(cmake/PrepareRules.cmake)
add_subdirectory(tools)
add_subdirectory(cli)
add_executable(regraft::cli ALIAS regraft_cli)

include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL AND SKBUILD)
  add_subdirectory(python)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()

if(REGRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(bench)
  add_subdirectory(examples/embed)
  add_subdirectory(tests)
endif()
