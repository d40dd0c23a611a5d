find_package(GTest REQUIRED)

# regraft_tests(NAME SOURCE...): makes the program NAME_tests.
function(regraft_tests name)
  set(target ${name}_tests)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE regraft regraft_internal GTest::gmock GTest::gtest_main)
  # Tests spend their time in the library, and compile twice as fast unoptimised.
  target_compile_options(${target} PRIVATE -O0)
  add_test(NAME ${target} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

regraft_tests(
  api
  api/embedding_test.cpp
  api/growth_test.cpp
  api/regraft_test.cpp)
regraft_tests(
  dsl
  dsl/image_test.cpp
  dsl/loader_test.cpp)
regraft_tests(
  engine
  engine/data/hash_index_test.cpp
  engine/data/tensor_test.cpp
  engine/graph/graph_test.cpp)
regraft_tests(
  formats
  formats/hlo/text_test.cpp
  formats/io/files_test.cpp
  formats/onnx/damage_test.cpp
  formats/protobuf/protobuf_test.cpp)
regraft_tests(
  properties
  properties/application_test.cpp
  properties/matcher_test.cpp
  properties/round_trip_test.cpp)

add_subdirectory(plugin)

# The seed makes every run test the same cases. Run the program by hand for new ones.
find_package(rapidcheck REQUIRED)
target_link_libraries(properties_tests PRIVATE rapidcheck)
set_tests_properties(properties_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
if(REGRAFT_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
