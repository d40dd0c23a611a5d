# Python's module has the commands too, for when they need it.
add_library(regraft_commands OBJECT)
regraft_sources(regraft_commands apply.cpp commands.cpp interface.cpp python.cpp refute.cpp run.cpp)
set_target_properties(regraft_commands PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                  CXX_VISIBILITY_PRESET hidden)
target_link_libraries(regraft_commands PRIVATE regraft regraft_internal CLI11::CLI11)

add_executable(regraft_cli main.cpp)
target_link_libraries(regraft_cli PRIVATE regraft_commands regraft regraft_internal)
set_target_properties(regraft_cli PROPERTIES OUTPUT_NAME regraft
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
