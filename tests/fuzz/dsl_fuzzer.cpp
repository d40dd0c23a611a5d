#include "tests/fuzz/exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace regraft::fuzz;
  exercise_rules(regraft::dsl::Source::Kind::Dsl, bytes_of(data, size));
  return 0;
}
