// What the fuzzers do with an input. Any outcome but a result or an `Error` is a fault.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "dsl/loader.h"

namespace regraft::fuzz {

inline std::string bytes_of(const std::uint8_t* data, std::size_t size) {
  return {data, data + size};
}

/// Loads a rule file with all its checks, and runs the tests that it holds.
void exercise_rules(dsl::Source::Kind kind, std::string text);

/// Reads a graph, decodes all of it, rewrites it and writes it. What is written must be readable.
void exercise_model(const std::string& format, const std::string& bytes);

}  // namespace regraft::fuzz
