add_executable(regraft_cli)
regraft_sources(regraft_cli apply.cpp commands.cpp interface.cpp main.cpp python.cpp refute.cpp run.cpp)
target_link_libraries(regraft_cli PRIVATE regraft regraft_internal CLI11::CLI11)
set_target_properties(regraft_cli PROPERTIES OUTPUT_NAME regraft
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
