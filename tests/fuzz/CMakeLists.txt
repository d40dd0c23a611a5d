add_library(fuzz_exercise OBJECT exercise.cpp)
target_link_libraries(fuzz_exercise PUBLIC regraft regraft_internal)

foreach(parser IN ITEMS dsl yaml hlo onnx graphdef)
  add_executable(${parser}_fuzzer ${parser}_fuzzer.cpp)
  target_link_libraries(${parser}_fuzzer PRIVATE fuzz_exercise)
  target_link_options(${parser}_fuzzer PRIVATE -fsanitize=fuzzer)
endforeach()
