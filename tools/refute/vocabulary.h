#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "engine/program/program.h"

namespace regraft::refute {

/// What a rule and its functions mention. Its conditions hold, and stop holding, near these.
struct Vocabulary {
  std::vector<double> numbers;
  std::vector<DType> dtypes;
  std::vector<std::string> strings;
  /// Those that it matches or reads by name.
  std::unordered_set<Symbol> attributes;
};

Vocabulary vocabulary_of(const Rule& rule);

}  // namespace regraft::refute
