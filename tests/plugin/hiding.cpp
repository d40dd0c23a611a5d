// A plugin whose builtins have the names of shipped ones.

#include <regraft/plugin.h>

#include <cstdint>

REGRAFT_PLUGIN(registry) {
  registry.function("nodes()", "How many machines there are.", [] { return std::int64_t{4}; });
  registry.function("dict(word)", "A word's page.", [](std::int64_t word) { return word / 10; });
}
