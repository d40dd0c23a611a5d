// A plugin that builds a graph, and keeps state for a run, as docs/extending.md shows.

#include <regraft/plugin.h>

#include <cstdint>
#include <span>
#include <vector>

namespace {

using namespace regraft;

struct Keys {
  std::int64_t next = 0;
};

std::int64_t fresh_key(Session& session) { return session.run_state<Keys>().next++; }

RegionId doubler(Context& context, Type type) {
  const auto body = [&](std::span<const ValueId> x) {
    const NodeId sum = context.build({.op = Symbol("AddV2"), .operands = {x[0], x[0]}});
    return std::vector{context.graph().output(sum)};
  };
  return context.build_graph({&type, 1}, body, "doubler");
}

}  // namespace

REGRAFT_PLUGIN(registry) {
  registry.function("fresh_key()", "A number that this run has not given before.", fresh_key);
  registry.function("doubler(type)", "A new function that doubles its argument.", doubler);
}
