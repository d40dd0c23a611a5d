find_package(GTest REQUIRED)

# Each folder of *_test.cpp files is one program: tests/formats/hlo gives formats_hlo_tests.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
foreach(source IN LISTS all_sources)
  cmake_path(GET source PARENT_PATH folder)
  string(REPLACE "/" "_" target "${folder}_tests")
  if(NOT TARGET ${target})
    add_executable(${target})
    target_link_libraries(${target} PRIVATE regraft regraft_internal GTest::gmock GTest::gtest_main)
    # Tests spend their time in the library, and compile twice as fast unoptimised.
    target_compile_options(${target} PRIVATE -O0)
    add_test(NAME ${target} COMMAND ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
  target_sources(${target} PRIVATE ${source})
endforeach()

add_subdirectory(plugin)

# The seed makes every run test the same cases. Run the program by hand for new ones.
find_package(rapidcheck REQUIRED)
target_link_libraries(properties_tests PRIVATE rapidcheck)
set_tests_properties(properties_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
if(REGRAFT_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
