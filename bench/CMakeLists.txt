find_package(benchmark REQUIRED)

add_executable(hot_paths hot_paths.cpp)
target_link_libraries(hot_paths PRIVATE regraft regraft_internal benchmark::benchmark)
