#include "regraft/limits.h"

#include <fmt/core.h>

#include "regraft/error.h"

namespace regraft {

void check_list_size(std::size_t size) {
  if (size > limits::kListSize) {
    throw Error(fmt::format("a list or string of length {} is past the limit of {}", size,
                            limits::kListSize));
  }
}

void DatumWalk::refuse() const {
  if (depth_ > limits::kNesting) {
    throw Error(fmt::format("lists are nested past the limit of {} levels", limits::kNesting));
  }
  throw Error(fmt::format("nested lists are past the limit of {} elements", limits::kSteps));
}

}  // namespace regraft
