// Lowers `test` declarations.
#pragma once

#include <vector>

#include "dsl/context.h"

namespace regraft::dsl {

std::vector<Test> lower_tests(const Context& context);

}  // namespace regraft::dsl
