add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugin example)

foreach(plugin IN ITEMS building faulty hiding outdated)
  add_library(${plugin} MODULE ${plugin}.cpp)
  target_link_libraries(${plugin} PRIVATE regraft)
  target_compile_options(${plugin} PRIVATE -O0)
endforeach()

target_compile_definitions(api_tests PRIVATE FAULTY_PLUGIN="$<TARGET_FILE:faulty>")
add_dependencies(api_tests faulty)
