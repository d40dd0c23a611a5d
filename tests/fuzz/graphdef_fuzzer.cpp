#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace regraft::fuzz;
  for (const char* format : {"pb", "meta", "savedmodel", "pbtxt"}) {
    exercise_model(format, bytes_of(data, size));
  }
  return 0;
}
